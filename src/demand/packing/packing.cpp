#include <algorithm>
#include <ranges>

#include "demand/packing/forecast.hpp"
#include "demand/packing/job_fates.hpp"
#include "demand/packing/limits.hpp"
#include "demand/packing/packer.hpp"
#include "demand/packing/request.hpp"
#include "demand/packing/slot_filler.hpp"

namespace glidepath::demand {
namespace packing {
namespace {

/// Fewer expected jobs than this are not provided for.
constexpr double least_need = 0.5;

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
        requests_(input_.now),
        kinds_(all_kinds(view.matching.matched, input_.group.sizing, requests_)) {}

  Sized run() && {
    const auto& group = input_.group;
    const auto elapsed = time_since_last_view();
    survey_entries(elapsed);
    const Forecast forecast(kinds_, elapsed, view_.learned, sized_.learned);
    PilotJudge judge(entries_, view_.stated, input_.now);
    Refusals refusals(entries_, pool_pilots_, input_.now);
    auto needs = find_needs(judge, refusals, forecast);

    SlotFiller filler(entries_, SlotJudge(group.sizing, free_slots_, input_.now), refusals);
    for (auto& need : needs) fate_of(need).placed.in_free_slots = filler.place_waiting(need);
    for (auto& need : needs) filler.place_expected(need);
    std::ranges::for_each(entries_, remember_slots_passed_over);

    Limits limits(view_, entries_, count_pilots());
    for (auto& need : needs) limits.apply_to(need, judge);
    Packer packer(entries_, limits.room(),
                  group.sizing.eagerness * (group.removal.disabled ? eagerness_without_removal : 1),
                  input_.now, input_.config.health.patience);
    for (std::size_t i = 0; i < entries_.size(); ++i)
      packer.plan_at_least(i, group.limits.min_running_per_entry - entries_[i].pilots_in_pool);
    for (const auto& need : joined_where_alike(std::move(needs))) packer.plan_for(need);
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      auto& entry = entries_[i];
      const auto for_jobs = entry.planned;
      packer.plan_at_least(
          i, places_to_keep(entry.reliability, entry.after, input_.now, input_.config.health.patience));
      entry.places_kept = entry.planned - for_jobs;
    }
    packer.share_the_room();

    warn_of_probes();
    const auto kinds_at_down_entries = all_kinds(view_.matching.only_down, group.sizing, requests_);
    for (const auto& kind : kinds_at_down_entries) fates_.push_back({&kind});
    sized_.outlook = outlook_of(fates_, entries_, limits, judge);
    sized_.shared_room = limits.shared_room();
    if (input_.explains && !fates_.empty()) {
      for (auto&& [entry, refusals] :
           std::views::zip(sized_.outlook.entries, judge.refusals_of(*fates_.front().kind)))
        entry.refusals = std::move(refusals);
    }
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const auto checks = limits.checks_at(i);
      const bool is_sent = input_.is_sent && entries_[i].takes_requests;
      auto& sized = sized_.entries.emplace_back(request_for(std::move(entries_[i]), checks, group));
      sized.learned.was_asked = is_sent && sized.size.idle > 0;
    }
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
      auto& entry = entries_.emplace_back(&seen, StatedSize(ad, input_.group.pilot));
      const auto startds = entry.stated.startds;
      entry.free_slots = &free_slots_[id.name];
      entry.queue = queues.try_emplace(id.short_name(), queues.size()).first->second;
      entry.pilots_in_pool =
          (at_least_as_before(std::ssize(joined.startds), entry.before().nodes) + startds - 1) / startds;
      entry.busy_cpus = joined.busy_cpus;
      entry.takes_requests =
          !seen.plan.down && !seen.drained && !input_.snapshot.skipped.contains({input_.group.name, id});
      entry.reliability = reliability_of(
          {seen.plan, joined, entry.pilots_in_pool, input_.now, elapsed, input_.config.health.patience},
          entry.before(), entry.after);
      entry.after.needed_at = entry.before().needed_at;
      learn_pilots(entry, joined, view_.stated.settings_of(entries_.size() - 1));
      recall_slots_passed_over(entry);
    }
  }

  void learn_pilots(EntrySupply& entry, const JoinedPilots& joined, Count settings) const {
    const auto& group = input_.group;
    auto& seen = entry.after.pilots;
    seen = with_new_pilots(entry.before().pilots, joined, settings, group.sizing.evaluates_requirements(),
                           input_.now);
    const auto credible = credible_cores(entry.stated, joined, seen);
    entry.variants = variants_of(seen, entry.stated, credible);
    entry.life =
        positive_number(pilot_setting(entry.seen->plan.entry->ad, group.pilot, "GLIDEIN_Max_Walltime"))
            .value_or(unknown_amount);
    for (auto& slot : entry.free_slots->all()) {
      if (slot.room.free.cpus > credible) slot.room.free.cpus = entry.variants.front().slot.free.cpus;
    }
  }

  /// Sorted as they are served: those that the fewest entries can run come first.
  std::vector<Need> find_needs(PilotJudge& judge, Refusals& refusals, const Forecast& forecast) {
    static const Prospects none;
    std::vector<Need> needs;
    needs.reserve(kinds_.size());
    for (const auto& kind : kinds_) {
      auto& need = needs.emplace_back(&kind, kind.waiting() > 0 ? &judge.prospects_of(kind) : &none);
      need.waiting = static_cast<double>(kind.waiting());
    }
    count_jobs_that_fit(needs);
    forecast.apply_to(needs, pool_pilots_.staying,
                      [&](const Need& need) { return share_of_busy_cpus(need); });
    for (const auto& need : needs) {
      const auto waiting = need.kind->waiting();
      fates_.push_back({need.kind,
                        waiting > 0 ? need.prospects : nullptr,
                        {.after_running_jobs = waiting - std::llround(need.waiting)}});
    }
    std::erase_if(needs, [](const Need& need) { return need.jobs() < least_need; });

    std::map<const Prospects*, Count> choices;
    for (auto& need : needs) {
      if (need.kind->waiting() == 0) need.prospects = &judge.prospects_of(*need.kind);
      refusals.recall(need, judge);
      if (const auto [known, is_new] = choices.try_emplace(need.prospects); is_new) {
        known->second = std::ranges::count_if(*need.prospects, [&](const Prospect& each) {
          return each.is_expected() && entries_[each.entry].takes_requests;
        });
      }
      if (choices.at(need.prospects) > 1) continue;
      for (const auto& prospect : *need.prospects) {
        auto& entry = entries_[prospect.entry];
        if (prospect.is_expected() && need.counts.idle > 0) entry.after.needed_at = input_.now;
        if (choices.at(need.prospects) > 0) continue;
        if (entry.after.refusals.contains(need.kind->id)) entry.jobs_with_nowhere_else += need.counts.idle;
      }
    }
    std::ranges::stable_sort(needs, {}, [&](const Need& need) { return choices.at(need.prospects); });
    return needs;
  }

  KindFate& fate_of(const Need& need) { return fates_[static_cast<std::size_t>(need.kind - kinds_.data())]; }

  /// Of the cores that run jobs at the entries which it matches, those that could run it too.
  [[nodiscard]] double share_of_busy_cpus(const Need& need) const {
    double all = 0;
    double usable = 0;
    for_each_in(*need.kind->entries, [&](std::size_t i) { all += entries_[i].busy_cpus; });
    for (const auto& each : *need.prospects)
      usable += each.is_expected() ? each.chance * entries_[each.entry].busy_cpus : 0;
    return all > 0 ? usable / all : 0;
  }

  void count_jobs_that_fit(std::span<const Need> needs) {
    std::map<std::pair<const Prospects*, const EntrySet*>, Count> waiting;
    for (const auto& need : needs) {
      if (need.kind->waiting() == 0) continue;
      waiting[{need.prospects, need.kind->entries}] += need.kind->waiting();
      warn_of(need);
    }
    for (const auto& [where, jobs] : waiting) {
      for_each_in(*where.second, [&](std::size_t i) { entries_[i].jobs_ruled_out += jobs; });
      for (const auto& prospect : *where.first) {
        if (prospect.outlook < Prospect::Outlook::untried) continue;
        entries_[prospect.entry].jobs_ruled_out -= jobs;
        entries_[prospect.entry].jobs_that_fit += jobs;
      }
    }
  }

  /// As limits count them.
  PoolTotals count_pilots() {
    PoolTotals pilots;
    for (const auto& [level, kept] : {std::pair(&PoolTotals::group, &LearnedOfGroup::group_pilots),
                                      std::pair(&PoolTotals::frontend, &LearnedOfGroup::frontend_pilots),
                                      std::pair(&PoolTotals::global, &LearnedOfGroup::global_pilots)})
      sized_.learned.*kept = (pilots.*level).total =
          at_least_as_before((pool_pilots_.pilots.*level).total, view_.learned.*kept);
    return pilots;
  }

  void warn_of(const Need& need) {
    constexpr std::size_t most = 5;
    if (sized_.warnings.size() >= most) return;
    const auto& kind = *need.kind;
    const auto example = [&] {
      return fmt::format("{} on {}", kind.parts.front().jobs->example, *kind.parts.front().schedd);
    };
    if (!kind.ad && input_.group.sizing.evaluates_requirements() && kind.counts.idle_10m > 0) {
      sized_.warnings.push_back(
          {Warning::Kind::requirements_unreadable,
           "cannot read the Requirements of some jobs like {}, so any entry is tried for them", example()});
    }
    if (std::ranges::any_of(*need.prospects,
                            [](const Prospect& each) { return each.outlook >= Prospect::Outlook::untried; }))
      return;
    bool fits = false;
    for_each_in(*kind.entries, [&](std::size_t i) {
      fits |= std::ranges::any_of(entries_[i].variants,
                                  [&](const PilotVariant& pilot) { return pilot.slot.fits(kind.size); });
    });
    const auto& request = kind.size.request;
    if (fits) {
      sized_.warnings.push_back({Warning::Kind::jobs_refused,
                                 "no entry's pilots and jobs like {} accept each other; see `explain --job`",
                                 example()});
    } else {
      sized_.warnings.push_back({Warning::Kind::jobs_too_large,
                                 "jobs that ask for {} cores, {} MB, {} GPUs and {} KB of disk fit no pilot "
                                 "of the entries that they match",
                                 request.cpus, request.memory, request.gpus, request.disk});
    }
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
  VaryingRequests requests_;
  std::vector<JobKind> kinds_;
  std::vector<KindFate> fates_;  // In their order.
  std::vector<EntrySupply> entries_;
  Sized sized_;
};

/// Pilots may have more than the ad states, so size is left to the prospects.
std::optional<Count> most_cpus(const Ad& /*entry*/) { return std::numeric_limits<Count>::max(); }

}  // namespace
}  // namespace packing

const Policy packing_policy{packing::most_cpus,
                            [](const View& view) { return packing::PackingCycle(view).run(); }};

}  // namespace glidepath::demand
