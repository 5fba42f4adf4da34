#pragma once

#include <array>
#include <functional>
#include <future>
#include <map>

#include "cycle/status.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::monitor {

/// Asks the schedds for a question's job or cluster. Must not block, and calls `reply` once, from any thread.
using FindJob = std::function<void(cycle::CycleInputPtr input, explain::Question question,
                                   std::function<void(explain::FoundJobs)> reply)>;

/// Answers /api/v1/explain, for one caller at a time. The status must have decisions.
class Explainer {
 public:
  explicit Explainer(FindJob find_job) : find_job_(std::move(find_job)) {}

  /// About a job or a cluster, nothing until the schedds have answered, so the caller asks again. However
  /// many callers there are, one search runs at a time, and at most one begins in a second.
  std::optional<std::string> answer(const cycle::Status& status, const health::Problems& problems,
                                    const explain::Question& question, Instant now);

 private:
  using Key = std::array<std::string, 4>;
  static Key key_of(const explain::Question& question);

  struct Found {
    explain::FoundJobs jobs;
    Instant at;
  };

  struct Search {
    explain::Question question;
    config::ConfigPtr config;
    std::future<Found> found;
  };

  struct Answer {
    std::string text;
    Instant expires;
  };

  FindJob find_job_;
  std::optional<Search> search_;
  Instant next_search_{};
  std::map<Key, Answer> answers_;
};

}  // namespace glidepath::monitor
