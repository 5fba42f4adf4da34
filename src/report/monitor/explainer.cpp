#include "report/monitor/explainer.hpp"

namespace glidepath::monitor {
namespace {

constexpr Seconds between_searches{1};
constexpr Seconds answer_kept{10};

/// The latest cycle, behind the gate as it stands now.
cycle::Cycle cycle_of(const cycle::Status& status) {
  return {.number = status.cycle,
          .input = status.input,
          .memories = {},
          .gate = safety::Gate::settled(status.gate_reasons),
          .ruled_at = status.now.instant,
          .decisions = status.decisions};
}

}  // namespace

Explainer::Key Explainer::key_of(const explain::Question& question) {
  return {question.job.value().text(), question.schedd, question.scope.group, question.scope.entry};
}

std::optional<std::string> Explainer::answer(const cycle::Status& status, const health::Problems& problems,
                                             const explain::Question& question, Instant now) {
  if (!question.is_about_jobs()) return to_json(explain::entry(cycle_of(status), problems, question.scope));
  if (!question.job) return to_json(explain::jobs(cycle_of(status), problems, question));

  std::erase_if(answers_, [&](const auto& each) { return each.second.expires <= now; });
  if (search_ && search_->found.wait_for(Seconds{0}) == std::future_status::ready) {
    auto [sought, config, outcome] = *std::exchange(search_, std::nullopt);
    const auto found = outcome.get();
    // A reload may have changed which attributes a job must be read with. And whoever asked may have left.
    if (config == status.input->setup.config && now < found.at + answer_kept)
      answers_[key_of(sought)] = {to_json(explain::jobs(cycle_of(status), problems, sought, found.jobs)),
                                  now + answer_kept};
  }
  if (const auto answer = answers_.find(key_of(question)); answer != answers_.end())
    return answer->second.text;
  if (search_ || now < next_search_) return std::nullopt;

  next_search_ = now + between_searches;
  const auto promise = std::make_shared<std::promise<Found>>();
  search_ = {question, status.input->setup.config, promise->get_future()};
  find_job_(status.input, question, [promise](explain::FoundJobs found) {
    promise->set_value({std::move(found), Now::from_system().instant});
  });
  return std::nullopt;
}

}  // namespace glidepath::monitor
