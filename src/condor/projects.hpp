#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>

#include "model/queue.hpp"

namespace glidepath::condor {

/// Evaluates accounting.project once for each set of the values that it reads.
class ProjectFinder {
 public:
  explicit ProjectFinder(Expression project) : project_(std::move(project)) {}

  [[nodiscard]] const AttributeNames& attributes() const { return project_.references().own; }

  /// The place of a job's project among the queue's, to which it may add. `cells` are those of `attributes`.
  std::uint32_t place_of(std::span<const std::string_view> cells, Queue& queue);

 private:
  Expression project_;
  std::unordered_map<std::string, std::uint32_t> places_;
  std::string key_;  // Kept for its capacity.
};

}  // namespace glidepath::condor
