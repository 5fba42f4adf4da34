#pragma once

#include <functional>
#include <future>
#include <map>

#include "cycle/status.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::monitor {

/// Asks the schedds for a job. Must not block, and calls `reply` once, from any thread.
using FindJob = std::function<void(cycle::CycleInputPtr input, std::string id,
                                   std::function<void(explain::FoundJobs)> reply)>;

/// Answers /api/v1/explain, for one caller at a time. The status must have decisions.
class Explainer {
 public:
  explicit Explainer(FindJob find_job) : find_job_(std::move(find_job)) {}

  static std::string entry(const cycle::Status& status, const Scope& scope);

  /// Nothing until the schedds have answered, so the caller asks again. However many callers there are,
  /// one job is looked for at a time, and at most one a second.
  std::optional<std::string> job(const cycle::Status& status, const std::string& id, Instant now);

 private:
  struct Search {
    std::string id;
    config::ConfigPtr config;
    std::future<explain::FoundJobs> found;
  };

  struct Answer {
    std::string text;
    Instant expires;
  };

  FindJob find_job_;
  std::optional<Search> search_;
  Instant next_search_{};
  std::map<std::string, Answer> answers_;
};

}  // namespace glidepath::monitor
