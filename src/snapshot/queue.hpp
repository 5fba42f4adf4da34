#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "classad/expression.hpp"
#include "config/limits.hpp"
#include "snapshot/row.hpp"

namespace glidepath {

/// The waits by which GlideinWMS tells idle jobs apart.
constexpr Seconds long_wait{600};
constexpr Seconds very_long_wait{3600};

struct JobCounts {
  Count idle = 0;
  Count idle_10m = 0;
  Count idle_1h = 0;
  Count idle_voms = 0;
  Count running = 0;

  JobCounts& operator+=(const JobCounts& other);
};

/// The jobs of one schedd that agree on every attribute which an expression reads.
struct JobShape {
  std::vector<std::string> cells;  // A literal for each of the queue's attributes.
  AttributeNames unreadable;       // If any, these jobs are skipped.
  std::string example;             // The id of one of them.
  JobCounts counts;
  std::vector<std::string> running_on;
};

/// The idle and running jobs of one schedd.
struct Queue {
  std::vector<std::string> attributes;
  std::vector<JobShape> shapes;

  /// Where a shape has each. Throws if the queue was read without one.
  [[nodiscard]] std::vector<std::size_t> columns_of(const AttributeNames& names) const;
  [[nodiscard]] Ad ad_of(const JobShape& shape) const;
};
using QueuePtr = std::shared_ptr<const Queue>;

class QueueBuilder {
 public:
  explicit QueueBuilder(AttributeNames wanted);

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  void add(const Row& job);

  /// The same for idle jobs that the schedd has grouped, and that have all waited `idle_for` or more.
  /// Returns how many they are, or nothing if the row does not say.
  [[nodiscard]] std::vector<std::string> group_columns() const;
  std::optional<Count> add_group(const Row& group, Seconds idle_for);

  QueuePtr finish() && { return std::make_shared<Queue>(std::move(queue_)); }

 private:
  template <class Example>
  JobShape& shape_of(const Row& row, Example example);

  std::vector<std::string> columns_;
  std::unordered_map<std::string, std::size_t> shape_index_;
  std::string key_;  // Kept for its capacity.
  Queue queue_;
};

}  // namespace glidepath
