#pragma once

#include <boost/container/small_vector.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.hpp"
#include "model/plan.hpp"
#include "model/snapshot.hpp"

namespace glidepath::demand {

/// Jobs, of any schedd, with the same values in the attributes that `match` reads. Points into their queues.
struct Shape {
  struct Part {
    const std::string* schedd;
    const Queue* queue;
    const JobShape* jobs;
    bool curbed;

    /// The idle jobs of a curbed schedd ask for no pilot.
    [[nodiscard]] JobCounts counts() const {
      return curbed ? JobCounts{.running = jobs->counts.running} : jobs->counts;
    }
  };

  // Each group makes tens of thousands of shapes in a cycle, and most need no more room than these hold.
  using Cells = boost::container::small_vector<std::string_view, 3>;
  using Parts = boost::container::small_vector<Part, 1>;

  ShapeId id = 0;
  Cells cells;  // A literal for each job attribute that the match reads.
  double cpus = 1;
  AttributeNames unreadable;
  bool skipped = false;
  JobCounts counts;  // Less the idle jobs of curbed schedds.
  Count idle_curbed = 0;
  Parts parts;

  [[nodiscard]] Ad ad(const Expression& match) const;
  [[nodiscard]] std::string example() const;
};

/// The jobs that the group's `jobs` selects, in an order that does not depend on the queues'.
std::vector<Shape> gather_shapes(const config::Group& group, const Snapshot& snapshot, JobCounts& all);

bool reads_any(const AttributeNames& read, const AttributeNames& names);

}  // namespace glidepath::demand
