#pragma once

#include <boost/asio/thread_pool.hpp>
#include <functional>
#include <optional>

#include "base/process/run.hpp"
#include "cycle/cycle.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::daemon {

/// Looks for a job or a cluster on behalf of the monitor. It asks one schedd at a time, so it never takes
/// more than one process from the service.
class JobSearch {
 public:
  /// `thread` is for this alone. It must outlive the launcher, which reports each child's exit to it.
  JobSearch(process::Launcher& launcher, boost::asio::thread_pool& thread);

  /// Cancels a search that is under way.
  ~JobSearch();

  JobSearch(const JobSearch&) = delete;
  JobSearch& operator=(const JobSearch&) = delete;

  /// From any thread. Cancels any earlier search.
  void start(cycle::CycleInputPtr input, explain::Question question,
             std::function<void(explain::FoundJobs)> reply);

 private:
  boost::asio::thread_pool& thread_;
  process::Context context_;
  std::optional<Task<bool>> task_;
};

}  // namespace glidepath::daemon
