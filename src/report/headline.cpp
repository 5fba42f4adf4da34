#include <algorithm>

#include "report/build_report.hpp"

namespace glidepath::report {
namespace {

/// Counts the requests that go out, and those that do not by their cause.
class RequestTally {
 public:
  explicit RequestTally(const StatusReport& status) {
    for (const auto& source : status.sources) {
      if (source.kind == SourceId::Kind::factory && source.failure)
        factory_failures_.emplace(source.name, *source.failure);
    }
    for (const auto& group : status.groups) add(group);
  }

  Headline headline() && {
    // A request that cannot be sent matters only if a job wants it, or if no other is sent.
    if (sent_ == 0 && obstacles_.empty()) obstacles_ = std::move(unwanted_);
    auto obstacles = std::ranges::to<std::vector>(obstacles_ | std::views::values);
    std::ranges::stable_sort(obstacles, std::greater{}, &Obstacle::entry_count);
    const auto [state, summary] = verdict();
    return {state, summary, sent_, idle_pilots_, std::ssize(obstacles), std::move(obstacles)};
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
    for (const auto& entry : group.selected_entries()) add(entry);
  }

  void add(const EntryReport& entry) {
    jobs_wait_ |= entry.idle_jobs > 0;
    if (factory_failures_.contains(entry.factory)) {
      note_factory(entry.factory, 1);
    } else if (entry.not_sent) {
      note(entry.idle_jobs > 0 ? obstacles_ : unwanted_,
           {ObstacleKind::not_sent, 1, *entry.not_sent, health::remedy_for_not_sent});
    } else {
      ++sent_;
      idle_pilots_ += entry.sent.idle;
      all_down_or_draining_ &= entry.down || entry.draining;
    }
  }

  [[nodiscard]] std::pair<RequestsState, const char*> verdict() const {
    using enum RequestsState;
    if (sent_ == 0) return {stopped, "No pilots are being requested"};
    if (!obstacles_.empty()) return {impaired, "Some pilots cannot be requested"};
    if (idle_pilots_ > 0) return {requesting, "Pilots are being requested"};
    if (all_down_or_draining_)
      return {stopped, "No pilots are being requested: every entry is down or draining"};
    return {no_demand,
            jobs_wait_ ? "No new pilots are being requested, though jobs wait" : "No new pilots are needed"};
  }

  std::map<std::string, Failure> factory_failures_;
  Obstacles obstacles_;
  Obstacles unwanted_;  // Those that no waiting job runs into.
  Count sent_ = 0;
  Count idle_pilots_ = 0;
  bool all_down_or_draining_ = true;
  bool jobs_wait_ = false;
};

}  // namespace

Headline headline_of(const StatusReport& status) { return RequestTally(status).headline(); }

}  // namespace glidepath::report
