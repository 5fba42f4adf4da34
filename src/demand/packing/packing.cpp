#include <algorithm>
#include <ranges>

#include "demand/packing/congestion.hpp"
#include "demand/packing/forecast.hpp"
#include "demand/packing/group_demand.hpp"
#include "demand/packing/job_fates.hpp"
#include "demand/packing/limits.hpp"
#include "demand/packing/slot_filler.hpp"

namespace glidepath::demand {
namespace packing {
namespace {

/// One group's cycle under the policy, up to the planning of pilots. docs/reference/packing.md tells the same
/// steps.
class PackingCycle {
 public:
  explicit PackingCycle(const View& view)
      : view_(view),
        input_(view.input),
        pool_pilots_(count_pool_pilots(input_)),
        free_slots_(free_slots(*input_.snapshot.pool, input_.group.client_name, input_.now)),
        requests_(std::make_unique<VaryingRequests>(input_.now)),
        kinds_(all_kinds(view.matching.matched, input_.group.sizing, *requests_)) {}

  Sized run() && {
    const auto& group = input_.group;
    const auto elapsed =
        may_learn(input_) ? time_between(view_.learned.seen_at, input_.now, input_.config) : Seconds{0};
    sized_.learned.seen_at = input_.now;
    survey_entries(elapsed);
    const auto first_rank = lowest_rank();
    const Forecast forecast(kinds_, elapsed, view_.learned, sized_.learned);
    PilotJudge judge(entries_, view_.stated, input_.now);
    Refusals refusals(entries_, pool_pilots_, input_.now);
    auto needs = find_needs(judge, refusals, forecast);

    SlotFiller filler(entries_, SlotJudge(group.sizing, free_slots_, input_.now), refusals, first_rank);
    for (auto& need : needs) fate_of(need).placed.in_free_slots = filler.place_waiting(need);
    const auto expected = std::ranges::to<std::vector>(needs | std::views::transform(&Need::expected));
    for (auto& need : needs) filler.place_expected(need);
    std::ranges::for_each(entries_, remember_slots_passed_over);

    Limits limits(view_, entries_, count_pilots());
    for (auto& need : needs) limits.apply_to(need, judge);
    sized_.demand = demand_of(needs, expected);

    warn_of_probes();
    const auto kinds_at_down_entries = all_kinds(view_.matching.only_down, group.sizing, *requests_);
    for (const auto& kind : kinds_at_down_entries) fates_.push_back({&kind});
    sized_.outlook = outlook_of(fates_, entries_, limits, judge);
    sized_.shared_room = limits.shared_room();
    if (input_.explains && !fates_.empty()) {
      for (auto&& [entry, refusals] :
           std::views::zip(sized_.outlook.entries, judge.refusals_of(*fates_.front().kind)))
        entry.refusals = std::move(refusals);
    }
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      entries_[i].checks = limits.checks_at(i);
      entries_[i].slots_with_room = std::ssize(std::exchange(entries_[i].free_slots, nullptr)->all());
    }
    auto& demand = *sized_.demand;
    demand.room = limits.room();
    demand.prospects = std::move(judge).release();
    demand.requests = std::move(requests_);
    demand.entries = std::move(entries_);
    if (!may_learn(input_)) sized_.learned = view_.learned;
    sized_.learned.first_rank = first_rank;
    sized_.learned.factory_unseen_since = factory_unseen_since();
    return std::move(sized_);
  }

 private:
  /// A Factory that has gone missing may have had entries of a lower one.
  [[nodiscard]] std::size_t lowest_rank() const {
    auto rank = input_.snapshot.unseen_factory_of(input_.group) ? view_.learned.first_rank
                                                                : input_.config.tiers.size();
    for (const auto& entry : entries_) rank = std::min(rank, entry.rank);
    return rank;
  }

  [[nodiscard]] UnixTime factory_unseen_since() const {
    if (input_.config.tiers.empty() || !input_.snapshot.unseen_factory_of(input_.group)) return 0;
    const auto since = view_.learned.factory_unseen_since;
    return since != 0 ? std::min(since, input_.now) : input_.now;
  }

  /// `expected` has each need's jobs to come, before any was given a free slot.
  std::shared_ptr<GroupDemand> demand_of(std::span<const Need> needs, std::span<const double> expected) {
    auto demand = std::make_shared<GroupDemand>();
    std::vector<std::pair<std::uint32_t, double>> left(kinds_.size(), {GroupDemand::no_need, 0});
    for (const auto& [need, joined, to_come] : std::views::zip(needs, add_needs(*demand, needs), expected)) {
      left[place_of(need)] = {joined, need.waiting};
      const auto is_open = [&](const Prospect& each) {
        return each.is_expected() && entries_[each.entry].most > 0;
      };
      if (to_come > 0) {
        add_foreseen(*demand, kinds_[need.kind->like.value_or(place_of(need))],
                     {nullptr, joined, need.expected, std::ranges::any_of(*need.prospects, is_open)});
      }
    }
    demand->claims.reserve(kinds_.size());
    for (const auto& [kind, fate, need] : std::views::zip(kinds_, fates_, left)) {
      const auto placed = static_cast<double>(kind.waiting()) - need.second;
      const auto in_free_slots = std::min(placed, static_cast<double>(fate.placed.in_free_slots));
      add_claims(*demand, kind, need.first, in_free_slots, placed - in_free_slots);
    }
    return demand;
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
      place_among_tiers(entry, joined);
    }
  }

  void place_among_tiers(EntrySupply& entry, const JoinedPilots& joined) const {
    const auto& plan = entry.seen->plan;
    entry.rank = plan.rank();
    entry.present = entry.pilots_in_pool + entry.reliability.lost;
    // The ad of a dead pilot must not let one more in.
    if (plan.pilots && plan.tier && input_.config.tiers[plan.tier->tier].has_limits())
      entry.present = std::min(entry.present, plan.pilots->running);
    const auto& congestion = entry.after.congestion = congestion_of(input_, entry, joined);
    entry.counted_on =
        entry.reliability.delivers() ? pilots_to_count_on(congestion, entry.pilots_in_pool) : 0;
    entry.shown_room = congestion.is_full() ? entry.counted_on
                                            : pilots_that_joined_lately(input_, joined, entry.stated.startds);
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

  [[nodiscard]] std::size_t place_of(const Need& need) const {
    return static_cast<std::size_t>(need.kind - kinds_.data());
  }
  KindFate& fate_of(const Need& need) { return fates_[place_of(need)]; }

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
  std::unique_ptr<VaryingRequests> requests_;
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
