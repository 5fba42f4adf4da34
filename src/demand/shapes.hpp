#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "demand/matching.hpp"

namespace glidepath::demand {

/// Jobs that look the same to one group's match, from any of its schedds. Points into their queues.
struct Shape {
  struct Part {
    const std::string* schedd;
    const JobShape* jobs;
  };

  ShapeId id = 0;
  std::vector<std::string_view> cells;  // A literal for each job attribute that the match reads.
  double cpus = 1;
  AttributeNames unreadable;
  bool skipped = false;
  JobCounts counts;  // Less the idle jobs of curbed schedds.
  Count idle_curbed = 0;
  std::vector<Part> parts;

  [[nodiscard]] Ad ad(const Expression& match) const;
  [[nodiscard]] std::string example() const;
};

/// The jobs that the group's `jobs` selects, in an order that does not depend on the queues'.
std::vector<Shape> gather_shapes(const config::Group& group, const Sight& sight, JobCounts& all);

bool reads_any(const AttributeNames& read, const AttributeNames& names);

}  // namespace glidepath::demand
