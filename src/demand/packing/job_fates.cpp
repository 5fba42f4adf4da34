#include "demand/packing/job_fates.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace glidepath::demand::packing {
namespace {

std::string_view words_for(Reliability::Trouble trouble) {
  switch (trouble) {
    case Reliability::Trouble::none:
    case Reliability::Trouble::slow: return {};
    case Reliability::Trouble::not_submitted: return "the Factory queues no pilot";
    case Reliability::Trouble::not_joining: return "pilots do not join the pool";
    case Reliability::Trouble::held: return "pilots are held";
  }
  std::unreachable();
}

bool has_idle_jobs(const JobKind& kind) {
  return std::ranges::any_of(kind.parts, [](const auto& part) { return part.jobs->counts.idle > 0; });
}

class FateTeller {
 public:
  FateTeller(std::span<const EntrySupply> entries, const Limits& limits, PilotJudge& judge)
      : entries_(entries), judge_(judge) {
    outlook_.headroom = limits.headroom();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto& pilot = entries[i].variants.front();
      names_.add(*entries[i].seen->plan.entry);
      largest_.push_back(entries[i].largest_pilot());
      usual_.push_back(pilot.slot.free);
      outlook_.entries.push_back({pilot.slot, pilot.slots, limits.headroom_at(i),
                                  entries[i].pilots_in_pool + entries[i].reliability.lost,
                                  words_for(entries[i].reliability.trouble)});
      for (const auto kind : entries[i].after.refusals | std::views::keys)
        passed_over_.try_emplace(kind, entries.size()).first->second.set(i);
    }
  }

  void add(KindFate fate) {
    const auto& kind = *fate.kind;
    if (!has_idle_jobs(kind)) return;
    if (fate.prospects == nullptr || *kind.with_down != *kind.entries)
      fate.prospects = &judge_.prospects_at(*kind.with_down, kind);
    const auto chances = chances_of(kind, *fate.prospects);
    for (const auto& part : kind.parts) add_lots(outlook_, part, chances, kind.size.request, fate.placed);
  }

  /// The kinds with most jobs are explained first, in case there are too many.
  JobOutlook finish() && {
    std::ranges::stable_sort(refused_, std::greater{},
                             [](const auto& each) { return each.first->counts.idle; });
    std::map<std::tuple<const EntrySet*, WrittenJob, Resources>, std::string> known;
    for (const auto& [kind, chances] : refused_) {
      auto& why = known[{kind->with_down, kind->written, kind->size.request}];
      if (why.empty()) why = why_refused(*kind);
      outlook_.chances[chances].refusal = why;
    }
    return std::move(outlook_);
  }

 private:
  std::uint32_t chances_of(const JobKind& kind, const Prospects& prospects) {
    const auto [known, is_new] = by_prospects_.try_emplace(&prospects);
    if (is_new) known->second = add_chances(outlook_, {entries_with_hope(prospects)});
    const auto& entries = outlook_.chances[known->second].entries;
    if (entries.none()) return refused_.emplace_back(&kind, add_chances(outlook_, {entries})).second;
    const auto passed_over = passed_over_.find(kind.id);
    return passed_over == passed_over_.end() ? known->second
                                             : add_chances(outlook_, {entries, passed_over->second});
  }

  /// A probe at an entry whose pilots have refused the jobs is no way of providing for them.
  [[nodiscard]] EntrySet entries_with_hope(const Prospects& prospects) const {
    EntrySet hopeful(entries_.size());
    for (const auto& each : prospects) hopeful[each.entry] = each.outlook >= Prospect::Outlook::untried;
    return hopeful;
  }

  std::string why_refused(const JobKind& kind) {
    if (--kinds_to_explain_ < 0)
      return "no entry's pilots take them; `glidepath explain --job` names the clause";
    CauseTally tally(names_);
    auto left = tally_too_large(tally, kind.size.request, largest_, *kind.with_down);
    std::map<std::string_view, EntrySet> by_clause;
    for_each_in(left, [&](std::size_t i) {
      if (const auto clause = judge_.failing_clause(kind, i))
        by_clause.try_emplace(*clause, left.size()).first->second.set(i);
    });
    for (const auto& [clause, entries] : by_clause) {
      tally.add(does_not_hold(clause), entries);
      left -= entries;
    }
    tally.add("no pilot takes them", tally_too_large(tally, kind.size.request, usual_, left));
    return tally.text();
  }

  std::span<const EntrySupply> entries_;
  PilotJudge& judge_;
  std::map<std::uint64_t, EntrySet> passed_over_;  // By JobKind::id.
  std::map<const Prospects*, std::uint32_t> by_prospects_;
  std::vector<std::pair<const JobKind*, std::uint32_t>> refused_;
  EntryNames names_;
  std::vector<Resources> largest_, usual_;  // Of each entry's pilots.
  Count kinds_to_explain_ = most_kinds_explained;
  JobOutlook outlook_;
};

}  // namespace

JobOutlook outlook_of(std::span<const KindFate> fates, std::span<const EntrySupply> entries,
                      const Limits& limits, PilotJudge& judge) {
  FateTeller teller(entries, limits, judge);
  for (const auto& fate : fates) teller.add(fate);
  return std::move(teller).finish();
}

}  // namespace glidepath::demand::packing
