#include <algorithm>

#include "report/build_report.hpp"

namespace glidepath::report {
namespace {

/// Empty if all that wait are provided for.
std::string jobs_left_waiting(const JobsSummary& jobs) {
  Count left = 0;
  std::string_view fate;
  for (const auto& [verdict, words] : {std::pair(JobVerdict::nowhere, "can run nowhere"),
                                       std::pair(JobVerdict::sites_sick, "can run only at sick sites"),
                                       std::pair(JobVerdict::held_back, "would run if not held back")}) {
    if (jobs.count_of(verdict) == 0) continue;
    fate = left == 0 ? words : "will get no pilot as things stand";
    left += jobs.count_of(verdict);
  }
  if (left == 0) return {};
  return fmt::format("{}{} {}", left < jobs.count ? fmt::format("{} of ", left) : "",
                     counted(jobs.count, "waiting job"), fate);
}

/// At a Factory where this instance does not lead.
Obstacle lack_of_lead(const HaReport& ha, const LeadAtFactory& at) {
  return {at.leader == Leader::peer ? ObstacleKind::led_by_peer : ObstacleKind::no_leader, 0,
          ha.who_leads_at(at),
          at.leader == Leader::nobody ? "wait" : "let both instances reach every Factory"};
}

/// Counts the requests that go out, and those that do not by their cause.
class RequestTally {
 public:
  RequestTally(const Report& status, const std::set<std::string>& followed)
      : jobs_(status.jobs.value()), problems_(status.problems), followed_(followed) {
    for (const auto& source : status.sources) {
      if (source.kind == SourceId::Kind::factory && source.failure)
        factory_failures_.emplace(source.name, *source.failure);
    }
    if (status.ha) add(*status.ha);
    for (const auto& writer : status.second_writers)
      note(obstacles_, {ObstacleKind::second_writer, 0, writer.detail, writer.remedy});
    for (const auto& group : status.groups) add(group);
    for (const auto& tier : status.tiers) add(tier);
    if (!std::ranges::all_of(status.groups,
                             [](const auto& group) { return group.view == Visibility::blind; }))
      note_unseen_jobs(status);
  }

  Headline headline() && {
    // A request that cannot be sent matters only if a job wants it, or if no other is sent.
    if (sent_ == 0 && obstacles_.empty()) obstacles_ = std::move(unwanted_);
    if (entries_ignoring_us_ > 0 && entries_ignoring_us_ == entries_asked_) {
      note(obstacles_, {ObstacleKind::not_submitted, entries_asked_,
                        "pilots are asked for, and no Factory queues any", "see the problem not_submitted"});
    }
    auto obstacles = std::ranges::to<std::vector>(obstacles_ | std::views::values);
    std::ranges::stable_sort(obstacles, std::greater{}, &Obstacle::entry_count);
    auto [state, summary] = verdict();
    return {state, std::move(summary), sent_, idle_pilots_, std::ssize(obstacles), std::move(obstacles)};
  }

 private:
  using Obstacles = std::map<std::string, Obstacle>;  // By detail.

  static void note(Obstacles& obstacles, const Obstacle& obstacle) {
    const auto [known, is_new] = obstacles.try_emplace(obstacle.detail, obstacle);
    if (!is_new) known->second.entry_count += obstacle.entry_count;
  }

  void note_factory(const std::string& collector, Count entries) {
    const auto failure = factory_failures_.find(collector);
    const bool known = failure != factory_failures_.end();
    note(obstacles_,
         {ObstacleKind::factory_failing, entries,
          fmt::format("Factory {} {}, so the requests that it holds are not renewed", collector,
                      known ? fmt::format("is failing ({})", failure->second.kind) : "did not answer"),
          known ? failure->second.remedy : "wait for the next cycle"});
  }

  void note_unseen_jobs(const StatusReport& status) {
    if (const auto& schedds = jobs_.unseen_schedds; !schedds.empty()) {
      const auto first = std::ranges::find_if(status.sources, [&](const SourceReport& source) {
        return source.kind == SourceId::Kind::schedd && source.name == schedds.front() && source.failure;
      });
      note(obstacles_, {ObstacleKind::schedd_failing, 0,
                        fmt::format("no pilot is asked for the jobs of {} {}, which cannot be read",
                                    schedds.size() == 1 ? "schedd" : "schedds", first_few(schedds, 3)),
                        first != status.sources.end() ? first->failure->remedy : "wait for the next cycle"});
    } else if (!jobs_.complete) {
      note(obstacles_,
           {ObstacleKind::young_collector, 0,
            "the pool collector has just started, so some schedds and slots may be missing from it",
            "wait for safety.collector_warmup"});
    }
  }

  void add(const HaReport& ha) {
    for (const auto& at : ha.factories) {
      if (at.leader == Leader::self) {
        is_taking_over_ |= followed_.contains(at.factory);
      } else if (!factory_failures_.contains(at.factory)) {
        note(obstacles_, lack_of_lead(ha, at));
      }
    }
  }

  void add(const TierReport& tier) {
    if (!tier.budget || !tier.budget->faulty) return;
    note(obstacles_, {ObstacleKind::budget_unknown, tier.entry_count,
                      fmt::format("the budget of tier {} allows no pilot: {}", tier.name,
                                  tier.budget->detail.value_or("")),
                      tier.budget->remedy.value_or("")});
  }

  void add(const GroupReport& group) {
    for (const auto& collector : group.failing_factories) note_factory(collector, 0);
    for (const auto& entry : *group.old_entries) note_factory(entry.factory, entry.not_sent ? 0 : 1);
    if (group.view == Visibility::blind) {
      return note(obstacles_,
                  {ObstacleKind::blind, group.entry_count,
                   "a group that cannot see the pool or any of its schedds asks for no new pilots",
                   "mend the failing pool collector or schedd"});
    }
    if (group.entry_count == 0 && group.failing_factories.empty()) {
      note(group.idle_jobs > 0 ? obstacles_ : unwanted_,
           {ObstacleKind::no_entries, 0, fmt::format("group {} has no entry", group.name),
            "see whether its Factories are running, and what its `entries` selects"});
    }
    for (const auto& entry : group.selected_entries()) add(group.name, entry);
  }

  void add(const std::string& group, const EntryReport& entry) {
    if (factory_failures_.contains(entry.factory)) {
      note_factory(entry.factory, 1);
    } else if (entry.not_sent) {
      if (followed_.contains(entry.factory)) return;  // The lead is told once for each Factory.
      note(entry.idle_jobs > 0 ? obstacles_ : unwanted_,
           {ObstacleKind::not_sent, 1, *entry.not_sent, health::remedy_for_not_sent});
    } else {
      ++sent_;
      idle_pilots_ += entry.sent.idle;
      all_down_or_draining_ &= entry.down || entry.draining;
      if (entry.sent.idle > 0) count_asked({group, {entry.factory, entry.entry}});
    }
  }

  void count_asked(const GroupEntry& where) {
    ++entries_asked_;
    const auto found = problems_.find(where);
    if (found != problems_.end() &&
        std::ranges::contains(found->second.problems, health::ProblemKind::not_submitted,
                              &health::Problem::name))
      ++entries_ignoring_us_;
  }

  /// Empty if nothing is amiss with the sources and the requests.
  [[nodiscard]] std::string impairment() const {
    const auto has = [&](auto... kinds) {
      return std::ranges::any_of(obstacles_,
                                 [&](const auto& each) { return ((each.second.name == kinds) || ...); });
    };
    using enum ObstacleKind;
    if (has(second_writer)) return "Another service writes under our name";
    if (has(no_leader, led_by_peer)) return "This instance leads at only some Factories";
    if (has(not_sent, blind, factory_failing, no_entries)) return "Some pilots cannot be requested";
    if (has(budget_unknown)) return "A budget cannot be judged";
    if (has(not_submitted)) return "No Factory acts on our requests";
    if (has(schedd_failing, young_collector)) return "Not all waiting jobs can be seen";
    const auto unknown = jobs_.count_of(JobVerdict::unknown);
    return unknown > 0 ? counted(unknown, "waiting job") + " cannot be judged" : "";
  }

  [[nodiscard]] std::pair<RequestsState, std::string> verdict() const {
    using enum RequestsState;
    if (is_taking_over_)
      return {starting, "This instance has just taken the lead, and has ended no cycle since"};
    if (sent_ == 0) return {stopped, "No pilots are being requested"};
    const auto left = jobs_left_waiting(jobs_);
    if (const auto amiss = impairment(); !amiss.empty())
      return {impaired, left.empty() ? amiss : fmt::format("{}, and {}", amiss, left)};
    if (idle_pilots_ == 0 && all_down_or_draining_)
      return {stopped, "No pilots are being requested: every entry is down or draining"};
    if (!left.empty()) return {unserved, left};
    if (idle_pilots_ > 0) return {requesting, "Pilots are being requested"};
    return {no_demand, "No new pilots are needed"};
  }

  const JobsSummary& jobs_;
  const health::Problems& problems_;
  const std::set<std::string>& followed_;
  bool is_taking_over_ = false;
  std::map<std::string, Failure> factory_failures_;
  Obstacles obstacles_;
  Obstacles unwanted_;  // Those that no waiting job runs into.
  Count sent_ = 0;
  Count idle_pilots_ = 0;
  Count entries_asked_ = 0;
  Count entries_ignoring_us_ = 0;
  bool all_down_or_draining_ = true;
};

}  // namespace

Headline headline_of(const Report& status, const std::set<std::string>& followed) {
  return RequestTally(status, followed).headline();
}

Headline headline_of_follower(const HaReport& ha) {
  Headline headline{RequestsState::asleep, ha.summary};
  for (const auto& at : ha.factories) {
    if (at.leader != Leader::peer) headline.obstacles.push_back(lack_of_lead(ha, at));
  }
  headline.obstacle_count = std::ssize(headline.obstacles);
  return headline;
}

}  // namespace glidepath::report
