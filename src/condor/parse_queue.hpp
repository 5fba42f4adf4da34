#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "condor/projects.hpp"
#include "model/queue.hpp"
#include "model/row.hpp"

namespace glidepath::condor {

class QueueBuilder {
 public:
  explicit QueueBuilder(WantedOfJobs wanted);

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<Seconds>& waits() const { return queue_.waits; }
  void add(const Row& job);

  /// The same for idle jobs that the schedd has grouped, at `now` by its clock. Returns how many they are, or
  /// nothing if the row does not say.
  [[nodiscard]] std::vector<std::string> group_columns() const;
  std::optional<Count> add_group(const Row& group, IdleSince since, UnixTime now);

  std::shared_ptr<Queue> finish() && { return std::make_shared<Queue>(std::move(queue_)); }

 private:
  JobShape& shape_of(const Row& row);
  void add_idle_jobs(JobShape& shape, Count jobs, IdleSince since, UnixTime now,
                     const Value& proxy_group) const;

  std::vector<std::string> columns_;
  std::unordered_map<std::string, std::size_t> shape_index_;
  std::string key_;  // Kept for its capacity.
  std::optional<ProjectFinder> projects_;
  Queue queue_;
};

}  // namespace glidepath::condor
