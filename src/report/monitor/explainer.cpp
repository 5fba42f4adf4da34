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

std::string Explainer::entry(const cycle::Status& status, const Scope& scope) {
  return to_json(explain::entry(cycle_of(status), scope));
}

void Explainer::collect(const cycle::Status& status, Instant now) {
  const auto search = search_;
  if (!search) return;
  const std::scoped_lock lock(search->mutex);
  if (!search->found) return;
  search_.reset();
  // A reload may have changed which attributes a job must be read with.
  if (search->config != status.input->setup.config) return;
  answers_[search->id] = {to_json(explain::job(cycle_of(status), {}, search->id, *search->found)),
                          now + answer_kept};
}

std::optional<std::string> Explainer::job(const cycle::Status& status, const std::string& id, Instant now) {
  std::erase_if(answers_, [&](const auto& each) { return each.second.expires <= now; });
  collect(status, now);
  if (const auto answer = answers_.find(id); answer != answers_.end()) return answer->second.text;
  if (search_ || now < next_search_) return std::nullopt;

  next_search_ = now + between_searches;
  search_ = std::make_shared<Search>(id, status.input->setup.config);
  find_job_(status.input, id, [search = search_](explain::FoundJobs found) {
    const std::scoped_lock lock(search->mutex);
    search->found = std::move(found);
  });
  return std::nullopt;
}

}  // namespace glidepath::monitor
