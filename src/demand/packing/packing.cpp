#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "demand/packing/forecast.hpp"
#include "demand/packing/learned.hpp"
#include "demand/packing/packer.hpp"
#include "demand/packing/refusals.hpp"
#include "demand/packing/request.hpp"

namespace glidepath::demand {
namespace packing {
namespace {

/// Bounds the work. A Factory submits no more in one cycle than are to be queued, so this holds nothing back.
constexpr Count most_planned_per_queued = 10;

/// Fewer expected jobs than this are not provided for.
constexpr double least_need = 0.5;

using LimitChecks = std::array<LimitCheck, 8>;

/// Without removal, a pilot asked for in vain is wasted in full.
constexpr double eagerness_without_removal = 0.6;

/// One group's cycle under the policy. docs/reference/packing.md tells the same steps.
class Round {
 public:
  explicit Round(const View& view)
      : view_(view),
        input_(view.input),
        census_(take_census(input_)),
        free_slots_(free_slots(*input_.snapshot.pool, input_.group.client_name, input_.now)),
        matcher_(input_.group.sizing.slot_match, input_.now),
        kinds_(gather_kinds(view.matching, input_.group.sizing.slot_match, Including::all_jobs)) {}

  Sized run() && {
    const auto elapsed = time_since_last_view();
    survey_sites(elapsed);
    auto needs = find_needs(elapsed);
    for (auto& need : needs) fill_free_slots(need, sites_, matcher_);

    const auto checks = check_limits();
    count_jobs_without_a_slot(checks);
    const auto& group = input_.group;
    Packer packer(sites_, room_under(group.limits.running_glideins_total, pilots_.group, shared_room()),
                  group.sizing.eagerness * (group.removal.disabled ? eagerness_without_removal : 1));
    for (auto& site : sites_)
      packer.plan_at_least(site, group.limits.min_running_per_entry - site.pilots_in_pool);
    for (auto& need : needs) packer.plan_for(std::move(need));

    warn_of_probes();
    sized_.shared_room = shared_room();
    for (auto&& [site, its_checks] : std::views::zip(sites_, checks))
      sized_.entries.push_back(request_for(std::move(site), its_checks, group));
    return std::move(sized_);
  }

 private:
  /// Nothing after a gap, in which nobody watched.
  Seconds time_since_last_view() {
    const Seconds elapsed{input_.now - recall_count(view_.learned, "seen_at")};
    remember(sized_.learned, "seen_at", input_.now);
    const auto longest = std::max<Seconds>(3 * input_.config.interval, std::chrono::minutes{5});
    const bool unbroken = view_.learned.contains("seen_at") && elapsed > Seconds{0} && elapsed <= longest;
    return view_.teaches() && unbroken ? elapsed : Seconds{0};
  }

  /// Rule R7: a young collector may lack pilots, so limits count no fewer than the last warm one had.
  [[nodiscard]] Count at_least_as_before(Count seen, const PolicyMemory& before,
                                         std::string_view name) const {
    return input_.snapshot.pool->young ? std::max(seen, recall_count(before, name)) : seen;
  }

  void survey_sites(Seconds elapsed) {
    std::map<std::string, std::size_t> queues;
    sites_.reserve(view_.entries.size());
    for (const auto& seen : view_.entries) {
      const auto& [id, ad] = *seen.plan.entry;
      const auto& joined = census_.by_entry[id.name];
      auto& site = sites_.emplace_back();
      site.seen = &seen;
      site.free_slots = &free_slots_[id.name];
      site.queue = queues.try_emplace(id.short_name(), queues.size()).first->second;
      site.pilots_in_pool =
          (at_least_as_before(joined.nodes, site.before(), "nodes") + nodes_of(ad) - 1) / nodes_of(ad);
      site.takes_requests =
          !seen.plan.down && !seen.drained && !input_.snapshot.skipped.contains({input_.group.name, id});
      site.pilot = pilot_size(ad, joined, input_.now, site.before(), site.after);
      site.standing = standing_of(
          {seen.plan, joined, site.pilots_in_pool, input_.now, elapsed, input_.config.health.patience},
          site.before(), site.after);
    }
  }

  std::vector<Need> find_needs(Seconds elapsed) {
    const auto jobs = jobs_needing_room(kinds_, census_.staying, elapsed, view_.learned, sized_.learned);
    const auto refusals = find_refusals(view_, census_, kinds_, sites_, matcher_);
    std::vector<std::pair<Count, Need>> by_choices;
    for (const auto& [kind, wanting, refusing] : std::views::zip(kinds_, jobs, refusals)) {
      if (kind.waiting() == 0 && wanting < least_need) continue;
      Need need{&kind, *kind.entries - refusing, wanting};
      const auto choices = look_at_entries(need, refusing);
      if (need.jobs >= least_need) by_choices.emplace_back(choices, std::move(need));
    }
    std::ranges::stable_sort(by_choices, {}, &std::pair<Count, Need>::first);
    const auto needs = by_choices | std::views::values;
    return {std::move_iterator(needs.begin()), std::move_iterator(needs.end())};
  }

  /// Returns its choices: the entries that can serve the job, which may be fewer than it matches.
  Count look_at_entries(Need& need, const EntrySet& refusing) {
    const auto& kind = *need.kind;
    bool fits = false;
    Count serving = 0;
    Count choices = 0;
    for_each_in(*kind.entries, [&](std::size_t i) {
      auto& site = sites_[i];
      if (!site.pilot.at_most.fits(kind.size)) return;
      fits = true;
      serving += site.takes_requests ? 1 : 0;
      choices += site.takes_requests && !refusing[i] ? 1 : 0;
      site.jobs_that_fit += kind.waiting();
      if (refusing[i]) site.jobs_passing_over += kind.waiting();
    });
    if (kind.waiting() == 0) return choices;
    if (!fits) warn_of_size(kind);
    if (choices > 0 || refusing.none()) return choices;
    // What keeps them from running may pass, so one slot or pilot stays ready for them.
    need = {&kind, *kind.entries, 1};
    for_each_in(refusing, [&](std::size_t i) { sites_[i].jobs_with_nowhere_else += kind.counts.idle; });
    return serving;
  }

  /// Where an idle limit stops the request, since only there do idle slots starve a job.
  void count_jobs_without_a_slot(std::span<const LimitChecks> checks) {
    EntrySet stopped;
    for (const auto& of_site : checks) {
      stopped.push_back(std::ranges::any_of(of_site, [](const LimitCheck& check) {
        return check.counts == TriggeredLimit::Counts::idle && check.count >= check.limit.max;
      }));
    }
    if (stopped.none()) return;
    auto unfilled = free_slots(*input_.snapshot.pool, input_.group.client_name, input_.now);
    std::vector<const FreeSlots*> by_site;
    by_site.reserve(sites_.size());
    for (const auto& site : sites_) by_site.push_back(&unfilled[site.name()]);
    for (const auto& kind : kinds_) {
      for_each_in(*kind.entries & stopped, [&](std::size_t i) {
        if (sites_[i].pilot.at_most.fits(kind.size) && !by_site[i]->any_fits(kind.size))
          sites_[i].jobs_without_a_slot += kind.counts.idle;
      });
    }
  }

  /// Sets how many pilots each site may get.
  std::vector<LimitChecks> check_limits() {
    const auto count_pilots = [&](SlotTotals PoolTotals::* level, const char* name) {
      (pilots_.*level).total = at_least_as_before((census_.pilots.*level).total, view_.learned, name);
      remember(sized_.learned, name, (pilots_.*level).total);
      for (auto& [entry, slots] : free_slots_) (pilots_.*level).idle += wanted_pilots(slots);
    };
    count_pilots(&PoolTotals::group, "group_pilots");
    count_pilots(&PoolTotals::frontend, "frontend_pilots");
    count_pilots(&PoolTotals::global, "global_pilots");

    std::vector<LimitChecks> checks;
    const auto& limits = input_.group.limits;
    for (auto& site : sites_) {
      checks.push_back(limit_checks({site.pilots_in_pool, wanted_pilots(*site.free_slots)}, pilots_, limits,
                                    input_.config.limits));
      const bool stopped = std::ranges::any_of(
          checks.back(), [](const auto& check) { return check.count >= check.limit.max; });
      if (stopped || !site.takes_requests) continue;
      site.most = std::max<Count>(
          0, std::min({site.standing.most,
                       limits.max_running_per_entry - site.pilots_in_pool - site.standing.lost,
                       most_planned_per_queued * std::min<Count>(limits.max_idle_per_entry, 10'000)}));
    }
    return checks;
  }

  /// Only these count as idle: another slot is no reason to hold back a pilot.
  static Count wanted_pilots(FreeSlots& slots) {
    std::set<std::string_view> pilots;
    for (const auto& slot : slots.all()) {
      if (slot.wanted) pilots.insert(pilot_of(slot.name));
    }
    return std::ssize(pilots);
  }

  static Count room_under(const config::Limit& limit, const SlotTotals& pilots, Count at_most) {
    return std::clamp<Count>(limit.max - pilots.total, 0, at_most);
  }

  [[nodiscard]] Count shared_room() const {
    const auto& limits = input_.config.limits;
    return room_under(
        limits.running_glideins_total, pilots_.frontend,
        room_under(limits.running_glideins_total_global, pilots_.global, std::numeric_limits<Count>::max()));
  }

  void warn_of_size(const JobKind& kind) {
    constexpr std::size_t most = 5;
    if (sized_.warnings.size() >= most) return;
    const auto& request = kind.size.request;
    sized_.warnings.push_back(
        {Warning::Kind::jobs_too_large,
         "jobs that ask for {} cores, {} MB, {} GPUs and {} KB of disk fit no pilot of the "
         "entries that they match",
         request.cpus, request.memory, request.gpus, request.disk});
  }

  void warn_of_probes() {
    constexpr std::size_t most_named = 10;
    for (const auto& [trouble, why] :
         {std::pair(Standing::Trouble::held, "the Factory holds our pilots"),
          std::pair(Standing::Trouble::not_joining, "pilots run and do not join the pool")}) {
      std::vector<std::string> names;
      for (const auto& site : sites_) {
        if (site.standing.trouble == trouble && site.jobs_that_fit > 0)
          names.push_back(site.seen->plan.entry->id.short_name());
      }
      if (names.empty()) continue;
      sized_.warnings.push_back({trouble == Standing::Trouble::held ? Warning::Kind::pilots_held
                                                                    : Warning::Kind::pilots_not_joining,
                                 "only a probe is asked of {}{}, where {}",
                                 fmt::join(names | std::views::take(most_named), ", "),
                                 names.size() > most_named ? " and more" : "", why});
    }
  }

  const View& view_;
  const PlanInput& input_;
  Census census_;
  std::map<std::string_view, FreeSlots> free_slots_;
  SlotMatcher matcher_;
  std::vector<JobKind> kinds_;
  std::vector<Site> sites_;
  PoolTotals pilots_;  // As limits count them.
  Sized sized_;
};

class Packing final : public Policy {
 public:
  /// Where the ad gives no number, the pilots that have joined decide, and they are looked at later.
  [[nodiscard]] std::optional<Count> most_cpus(const Ad& entry) const override {
    const auto cpus = StatedSize(entry).cpus;
    return cpus ? static_cast<Count>(*cpus) : std::numeric_limits<Count>::max();
  }

  [[nodiscard]] Sized size(const View& view) const override { return Round(view).run(); }
};

}  // namespace
}  // namespace packing

const Policy& packing_policy() {
  static const packing::Packing policy;
  return policy;
}

}  // namespace glidepath::demand
