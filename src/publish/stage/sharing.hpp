#pragma once

#include <chrono>
#include <cstddef>

#include "base/files.hpp"

/// Keeps pruning and writing apart, across processes.
///
/// Writers need no lock against each other, since a signed name has only one possible content. They
/// share one that a pruner must have to itself. The kernel drops it when its holder is killed.
namespace glidepath::stage {

/// Eight days from the last use, which may come an hour or so after the last mark.
inline constexpr auto retention = std::chrono::days{8} + std::chrono::hours{2};

/// Nothing under `root` is pruned while the descriptor stays open.
Result<Descriptor> hold_off_pruning(const Path& root);

template <class Work>
auto with_pruning_held_off(const Path& root, const Work& work) {
  return hold_off_pruning(root).and_then([&](const Descriptor&) { return work(); });
}

/// Removes signed files past their retention, and what killed writers left. Returns how many.
/// Does nothing while a writer is at work: that one will prune when it is done.
std::size_t prune(const Path& root);

}  // namespace glidepath::stage
