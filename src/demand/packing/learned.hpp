#pragma once

#include <optional>
#include <string_view>

#include "model/plan.hpp"

namespace glidepath::demand::packing {

inline std::optional<double> recall(const PolicyMemory& memory, std::string_view name) {
  const auto found = memory.find(name);
  return found == memory.end() ? std::nullopt : std::optional(found->second);
}

/// A count, whatever an edited state file holds.
inline Count recall_count(const PolicyMemory& memory, std::string_view name) {
  return static_cast<Count>(std::clamp(recall(memory, name).value_or(0), 0.0, 1e15));
}

/// Zero is what an absent name means, so it is not stored.
inline void remember(PolicyMemory& memory, std::string name, auto value) {
  if (value != 0) memory[std::move(name)] = static_cast<double>(value);
}

}  // namespace glidepath::demand::packing
