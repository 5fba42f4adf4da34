#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "classad/expression.hpp"
#include "config/limits.hpp"
#include "snapshot/row.hpp"

namespace glidepath {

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
  Ad ad;
  AttributeNames unreadable;  // If any, these jobs are skipped.
  std::string example;        // The id of one of them.
  JobCounts counts;
  std::vector<std::string> running_on;
};

/// The idle and running jobs of one schedd.
struct Queue {
  std::vector<JobShape> shapes;
};
using QueuePtr = std::shared_ptr<const Queue>;

class QueueBuilder {
 public:
  explicit QueueBuilder(AttributeNames wanted);

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  void add(const Row& job);
  QueuePtr finish() && { return std::make_shared<Queue>(std::move(queue_)); }

 private:
  JobShape& shape_of(const Row& job);

  std::vector<std::string> columns_;
  std::unordered_map<std::string, std::size_t> shape_index_;
  std::string key_;  // Kept for its capacity.
  Queue queue_;
};

}  // namespace glidepath
