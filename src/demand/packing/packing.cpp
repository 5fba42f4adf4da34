
#include <algorithm>
#include <ranges>

#include "demand/packing/forecast.hpp"
#include "demand/packing/packer.hpp"
#include "demand/packing/refusals.hpp"
#include "demand/packing/request.hpp"

namespace glidepath::demand {
namespace packing {
namespace {

/// Bounds the packer's work. It delays no pilot: in one cycle a Factory submits at most ReqIdleGlideins.
constexpr Count most_planned_per_queued = 10;

/// Fewer expected jobs than this are not provided for.
constexpr double least_need = 0.5;

using LimitChecks = std::array<LimitCheck, 8>;

/// Without removal, a pilot asked for in vain is wasted in full.
constexpr double eagerness_without_removal = 0.6;

/// One group's cycle under the policy. docs/reference/packing.md tells the same steps.
class PackingCycle {
 public:
  explicit PackingCycle(const View& view)
      : view_(view),
        input_(view.input),
        pool_pilots_(count_pool_pilots(input_)),
        free_slots_(free_slots(*input_.snapshot.pool, input_.group.client_name, input_.now)),
        matcher_(input_.group.sizing.slot_match, input_.now),
        kinds_(gather_kinds(view.matching, input_.group.sizing.slot_match, Including::all_jobs)) {}

  Sized run() && {
    const auto elapsed = time_since_last_view();
    survey_entries(elapsed);
    auto needs = find_needs(elapsed);
    for (auto& need : needs) fill_free_slots(need, entries_, matcher_);

    const auto checks = check_limits();
    count_jobs_without_a_slot(checks);
    const auto& group = input_.group;
    Packer packer(entries_, room_under(group.limits.running_glideins_total, pilots_.group, shared_room()),
                  group.sizing.eagerness * (group.removal.disabled ? eagerness_without_removal : 1));
    for (auto& entry : entries_)
      packer.plan_at_least(entry, group.limits.min_running_per_entry - entry.pilots_in_pool);
    for (auto& need : needs) packer.plan_for(std::move(need));

    warn_of_probes();
    sized_.shared_room = shared_room();
    for (auto&& [entry, its_checks] : std::views::zip(entries_, checks))
      sized_.entries.push_back(request_for(std::move(entry), its_checks, group));
    return std::move(sized_);
  }

 private:
  /// Zero after a gap in the cycles, since what happened during it is unknown.
  Seconds time_since_last_view() {
    const Seconds elapsed{input_.now - view_.learned.seen_at};
    sized_.learned.seen_at = input_.now;
    const auto longest = std::max<Seconds>(3 * input_.config.interval, std::chrono::minutes{5});
    const bool unbroken = view_.learned.seen_at != 0 && elapsed > Seconds{0} && elapsed <= longest;
    return view_.may_learn() && unbroken ? elapsed : Seconds{0};
  }

  /// Rule R7: a young collector may lack pilots, so limits count no fewer than the last warm one had.
  [[nodiscard]] Count at_least_as_before(Count seen, Count before) const {
    return input_.snapshot.pool->young ? std::max(seen, before) : seen;
  }

  void survey_entries(Seconds elapsed) {
    std::map<std::string, std::size_t> queues;
    entries_.reserve(view_.entries.size());
    for (const auto& seen : view_.entries) {
      const auto& [id, ad] = *seen.plan.entry;
      const auto& joined = pool_pilots_.by_entry[id.name];
      auto& entry = entries_.emplace_back();
      entry.seen = &seen;
      entry.free_slots = &free_slots_[id.name];
      entry.queue = queues.try_emplace(id.short_name(), queues.size()).first->second;
      entry.pilots_in_pool =
          (at_least_as_before(joined.nodes, entry.before().nodes) + nodes_of(ad) - 1) / nodes_of(ad);
      entry.takes_requests =
          !seen.plan.down && !seen.drained && !input_.snapshot.skipped.contains({input_.group.name, id});
      entry.pilot = pilot_size(ad, joined, input_.now, entry.before(), entry.after);
      entry.reliability = reliability_of(
          {seen.plan, joined, entry.pilots_in_pool, input_.now, elapsed, input_.config.health.patience},
          entry.before(), entry.after);
    }
  }

  std::vector<Need> find_needs(Seconds elapsed) {
    const auto jobs = jobs_needing_room(kinds_, pool_pilots_.staying, elapsed, view_.learned, sized_.learned);
    const auto refusals = find_refusals(view_, pool_pilots_, kinds_, entries_, matcher_);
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

  /// Returns how many entries can serve the jobs, which may be fewer than they match.
  Count look_at_entries(Need& need, const EntrySet& refusing) {
    const auto& kind = *need.kind;
    bool fits = false;
    Count serving = 0;
    Count choices = 0;
    for_each_in(*kind.entries, [&](std::size_t i) {
      auto& entry = entries_[i];
      if (!entry.pilot.at_most.fits(kind.size)) return;
      fits = true;
      serving += entry.takes_requests ? 1 : 0;
      choices += entry.takes_requests && !refusing[i] ? 1 : 0;
      entry.jobs_that_fit += kind.waiting();
      if (refusing[i]) entry.jobs_passing_over += kind.waiting();
    });
    if (kind.waiting() == 0) return choices;
    if (!fits) warn_of_size(kind);
    if (choices > 0 || refusing.none()) return choices;
    // Every entry refuses these jobs. That may change, so one slot or pilot is kept ready for them.
    need = {&kind, *kind.entries, 1};
    for_each_in(refusing, [&](std::size_t i) { entries_[i].jobs_with_nowhere_else += kind.counts.idle; });
    return serving;
  }

  /// Counts the starved jobs: those that fit no idle slot at an entry whose idle slots stop its request.
  void count_jobs_without_a_slot(std::span<const LimitChecks> checks) {
    EntrySet stopped;
    for (const auto& of_entry : checks) {
      stopped.push_back(std::ranges::any_of(of_entry, [](const LimitCheck& check) {
        return check.counts == TriggeredLimit::Counts::idle && check.count >= check.limit.max;
      }));
    }
    if (stopped.none()) return;
    auto unfilled = free_slots(*input_.snapshot.pool, input_.group.client_name, input_.now);
    std::vector<const FreeSlots*> by_entry;
    by_entry.reserve(entries_.size());
    for (const auto& entry : entries_) by_entry.push_back(&unfilled[entry.name()]);
    for (const auto& kind : kinds_) {
      for_each_in(*kind.entries & stopped, [&](std::size_t i) {
        if (entries_[i].pilot.at_most.fits(kind.size) && !by_entry[i]->any_fits(kind.size))
          entries_[i].jobs_without_a_slot += kind.counts.idle;
      });
    }
  }

  /// Sets how many pilots each entry may get.
  std::vector<LimitChecks> check_limits() {
    const auto count_pilots = [&](SlotTotals PoolTotals::* level, Count LearnedOfGroup::* kept) {
      sized_.learned.*kept = (pilots_.*level).total =
          at_least_as_before((pool_pilots_.pilots.*level).total, view_.learned.*kept);
      for (auto& [entry, slots] : free_slots_) (pilots_.*level).idle += wanted_pilots(slots);
    };
    count_pilots(&PoolTotals::group, &LearnedOfGroup::group_pilots);
    count_pilots(&PoolTotals::frontend, &LearnedOfGroup::frontend_pilots);
    count_pilots(&PoolTotals::global, &LearnedOfGroup::global_pilots);

    std::vector<LimitChecks> checks;
    const auto& limits = input_.group.limits;
    for (auto& entry : entries_) {
      checks.push_back(limit_checks({entry.pilots_in_pool, wanted_pilots(*entry.free_slots)}, pilots_,
                                    input_.group, input_.config.limits));
      const bool stopped = std::ranges::any_of(
          checks.back(), [](const auto& check) { return check.count >= check.limit.max; });
      if (stopped || !entry.takes_requests) continue;
      entry.most = std::max<Count>(
          0, std::min({entry.reliability.most,
                       limits.max_running_per_entry - entry.pilots_in_pool - entry.reliability.lost,
                       most_planned_per_queued * std::min<Count>(limits.max_idle_per_entry, 10'000)}));
    }
    return checks;
  }

  /// The pilots with a free slot that a waiting job fits. Only these count against the idle limits.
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
    using enum Reliability::Trouble;
    for (const auto& [trouble, kind, why] :
         {std::tuple(held, Warning::Kind::pilots_held, "the Factory holds our pilots"),
          std::tuple(not_joining, Warning::Kind::pilots_not_joining,
                     "pilots run and do not join the pool")}) {
      std::vector<std::string> names;
      for (const auto& entry : entries_) {
        if (entry.reliability.trouble == trouble && entry.jobs_that_fit > 0)
          names.push_back(entry.seen->plan.entry->id.short_name());
      }
      if (!names.empty())
        sized_.warnings.push_back({kind, "only a probe is asked of {}, where {}", first_few(names, 10), why});
    }
  }

  const View& view_;
  const PlanInput& input_;
  PoolPilots pool_pilots_;
  std::map<std::string_view, FreeSlots> free_slots_;
  SlotMatcher matcher_;
  std::vector<JobKind> kinds_;
  std::vector<EntrySupply> entries_;
  PoolTotals pilots_;  // As limits count them.
  Sized sized_;
};

/// Where the ad gives no number, any job matches here, and `look_at_entries` goes by the pilots that joined.
std::optional<Count> most_cpus(const Ad& entry) {
  const auto cpus = StatedSize(entry).cpus;
  return cpus ? static_cast<Count>(*cpus) : std::numeric_limits<Count>::max();
}

}  // namespace
}  // namespace packing

const Policy packing_policy{packing::most_cpus,
                            [](const View& view) { return packing::PackingCycle(view).run(); }};

}  // namespace glidepath::demand
