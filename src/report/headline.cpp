#include "report/headline.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <tuple>

namespace glidepath::report {
namespace {

using State = Headline::State;

/// Counts the requests that go out, and those that do not by their cause.
class RequestCensus {
 public:
  explicit RequestCensus(const Overview& overview) {
    for (const auto& source : overview.sources) {
      if (source.id.kind == SourceId::Kind::factory && source.failure != nullptr)
        factory_failures_[source.id.name] = source.failure;
    }
    for (const auto& group : overview.groups) add(group);
  }

  Headline headline() && {
    // An entry that no credential fits is no news until a job wants it, or unless all are like that.
    if (headline_.sent == 0 && obstacles_.empty()) obstacles_ = std::move(harmless_);
    for (auto& obstacle : obstacles_ | std::views::values) headline_.obstacles.push_back(std::move(obstacle));
    std::ranges::stable_sort(headline_.obstacles, std::greater{}, &Headline::Obstacle::entries);
    judge();
    return std::move(headline_);
  }

 private:
  using Obstacles = std::map<std::string, Headline::Obstacle>;  // By detail.

  static void note(Obstacles& obstacles, Headline::Obstacle obstacle) {
    const auto [known, is_new] = obstacles.try_emplace(obstacle.detail, obstacle);
    if (!is_new) known->second.entries += obstacle.entries;
  }

  void note_factory(const std::string& collector, Count entries) {
    const auto failure = factory_failures_.find(collector);
    const bool known = failure != factory_failures_.end();
    note(obstacles_, {"factory_failing", entries,
                      fmt::format("Factory {} {}, so the requests that it holds are not renewed", collector,
                                  known ? fmt::format("is failing ({})", to_string(failure->second->kind))
                                        : "did not answer"),
                      known ? failure->second->remedy : "wait for the next cycle"});
  }

  void add(const GroupView& group) {
    for (const auto& collector : group.failing_factories) note_factory(collector, 0);
    for (const auto& entry : group.old_entries)
      note_factory(entry.decision->id().collector, entry.decision->not_sent ? 0 : 1);
    if (group.decision->plan->visibility == Visibility::blind) {
      return note(obstacles_,
                  {"blind", std::ssize(group.entries),
                   "a group that cannot see the pool or any of its schedds asks for no new pilots",
                   "mend the failing pool collector or schedd"});
    }
    if (group.entries.empty() && group.failing_factories.empty()) {
      note(group.decision->plan->jobs.counts.idle > 0 ? obstacles_ : harmless_,
           {"no_entries", 0, fmt::format("group {} has no entry", group.name()),
            "see whether its Factories are running, and what its `entries` selects"});
    }
    for (const auto& entry : group.entries) add(*entry.decision);
  }

  void add(const EntryDecision& entry) {
    const auto& plan = *entry.plan;
    const bool wanted = plan.counts && plan.counts->jobs.idle.jobs() > 0;
    has_demand_ |= wanted;
    if (entry.not_sent) {
      note(wanted ? obstacles_ : harmless_,
           {"not_sent", 1, *entry.not_sent, "`glidepath check` tries each credential"});
    } else if (factory_failures_.contains(entry.id().collector)) {
      note_factory(entry.id().collector, 1);
    } else {
      ++headline_.sent;
      headline_.idle_pilots += entry.idle;
      if (plan.down || plan.removal.cause == Proposal::Cause::drain) ++resting_;
    }
  }

  void judge() {
    const auto say = [&](State state, std::string summary) {
      headline_.state = state;
      headline_.summary = std::move(summary);
    };
    const bool obstructed = !headline_.obstacles.empty();
    if (headline_.sent == 0) return say(State::stopped, "No pilots are being requested");
    if (obstructed) return say(State::impaired, "Some pilots cannot be requested");
    if (headline_.idle_pilots > 0) return say(State::requesting, "Pilots are being requested");
    if (resting_ == headline_.sent)
      return say(State::stopped, "No pilots are being requested: every entry is down or draining");
    say(State::no_demand,
        has_demand_ ? "No new pilots are being requested, though jobs wait" : "No new pilots are needed");
  }

  std::map<std::string, const Failure*> factory_failures_;
  Headline headline_;
  Obstacles obstacles_;
  Obstacles harmless_;
  Count resting_ = 0;
  bool has_demand_ = false;
};

}  // namespace

Headline headline_of(const Overview& overview) {
  if (overview.status.asleep) return {State::asleep, "This standby requests nothing while the primary does"};
  if (!overview.status.decisions) return {State::starting, "The first cycle has not ended"};
  return RequestCensus(overview).headline();
}

std::vector<SickSite> sick_sites(const health::Problems& problems) {
  std::map<std::pair<health::ProblemKind, std::string>, SickSite> found;
  for (const auto& [where, at_entry] : problems) {
    for (const auto& problem : at_entry.problems) {
      if (problem.kind == health::ProblemKind::not_sent) continue;
      const SickSite here{at_entry.site, 0, where, problem};
      auto& site = found.try_emplace({problem.kind, at_entry.site}, here).first->second;
      ++site.entries;
      if (problem.since < site.problem.since) std::tie(site.where, site.problem) = std::tie(where, problem);
    }
  }
  const auto sites = found | std::views::values;
  return {sites.begin(), sites.end()};
}

}  // namespace glidepath::report
