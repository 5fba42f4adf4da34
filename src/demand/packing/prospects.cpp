#include "demand/packing/prospects.hpp"

#include <algorithm>

#include "demand/outlook.hpp"

namespace glidepath::demand::packing {
namespace {

using Outlook = Prospect::Outlook;

/// After this long without a new pilot, an entry's no is only a doubt.
constexpr UnixTime no_is_trusted_for = 24 * 3600;

/// However few of an entry's pilots suit a job, at most four are asked for in place of one.
constexpr double least_chance = 0.25;

/// An unseen entry is counted on if this share of the seen ones suits the job.
constexpr double usual_share = 2.0 / 3;

}  // namespace

PilotJudge::PilotJudge(std::span<const EntrySupply> entries, StatedSlots& stated, UnixTime now)
    : entries_(entries), stated_(stated), now_(now) {
  std::vector<Matchmaker::Slot> slots;
  for (const auto& entry : entries) {
    auto& places = places_.emplace_back();
    memories_.insert({entry.stated.at_most.free.memory, unknown_amount});
    disks_.insert(unknown_amount);
    for (const auto& variant : entry.variants) {
      places.push_back(slots.size());
      if (variant.ad != nullptr) slots.push_back({variant.ad});
      memories_.insert(variant.slot.free.memory);
      disks_.insert(variant.slot.free.disk);
    }
  }
  if (!slots.empty()) matchmaker_.emplace(slots, now);
}

const Prospects& PilotJudge::prospects_at(const EntrySet& entries, const JobKind& kind) {
  const Verdicts verdicts{&entries, &stated_.judge(kind.written),
                          matchmaker_ ? &matchmaker_->judge_all(kind.written) : nullptr};
  auto& known = known_[{verdicts, rounded_to_a_pilots(kind.size)}];
  if (known != nullptr) return *known;
  Prospects prospects;
  for_each_in(entries, [&](std::size_t entry) {
    if (const auto prospect = prospect_at(entry, kind.size, verdicts)) prospects.push_back(*prospect);
  });
  weigh_unseen_entries(prospects, verdicts);
  return *(known = &keep(std::move(prospects)));
}

std::optional<std::string_view> PilotJudge::failing_clause(const JobKind& kind, std::size_t entry) {
  return entries_[entry].variants.front().ad != nullptr
             ? matchmaker_->failing_clause(kind.written, places_[entry].front())
             : stated_.failing_clause(kind.written, entry);
}

std::vector<std::vector<Hindrance>> PilotJudge::refusals_of(const JobKind& kind) {
  std::vector<std::vector<Hindrance>> refusals(entries_.size());
  auto refusing = *kind.with_down;
  for (const auto& prospect : prospects_at(*kind.with_down, kind))
    refusing[prospect.entry] = prospect.outlook < Outlook::untried;
  for_each_in(refusing, [&](std::size_t entry) {
    auto& fewest = refusals[entry] = refusals_by(kind, entry, 0);
    for (std::size_t variant = 1; variant < entries_[entry].variants.size(); ++variant) {
      if (!entries_[entry].variants[variant].is_seen) continue;
      if (auto others = refusals_by(kind, entry, variant); others.size() < fewest.size())
        fewest = std::move(others);
    }
  });
  return refusals;
}

std::vector<Hindrance> PilotJudge::refusals_by(const JobKind& kind, std::size_t entry, std::size_t variant) {
  const auto& pilot = entries_[entry].variants[variant];
  auto refusals = refusals_by_size(kind.size.request,
                                   pilot.is_seen ? pilot.slot.free : entries_[entry].stated.at_most.free);
  // HTCondor's own clauses for a request that is too large would tell the same again.
  AttributeNames too_large;
  for (const auto& each : refusals) too_large.emplace(split(each.clause, " ").front());
  const auto is_too_large = [&](const RawAttribute::Reference& read) {
    return too_large.contains(read.name);
  };
  for (auto& [clause, is_the_jobs, values] :
       pilot.ad != nullptr ? matchmaker_->failing_clauses(kind.written, places_[entry][variant])
                           : stated_.failing_clauses(kind.written, entry)) {
    if (std::ranges::any_of(clause->references(), is_too_large)) continue;
    refusals.emplace_back(is_the_jobs ? Hindrance::By::requirements : Hindrance::By::start,
                          std::string(clause->expression()), std::move(values));
  }
  if (refusals.empty()) refusals.emplace_back(Hindrance::By::request, "its size", "");
  for (auto& each : refusals) each.of_seen_pilots = pilot.is_seen;
  return refusals;
}

/// It fits just the same pilots. Thousands of sizes become a few.
JobSize PilotJudge::rounded_to_a_pilots(JobSize size) const {
  size.request.memory = *memories_.lower_bound(size.request.memory);
  size.request.disk = *disks_.lower_bound(size.request.disk);
  return size;
}

std::optional<Prospect> PilotJudge::prospect_at(std::size_t entry, const JobSize& size,
                                                const Verdicts& verdicts) const {
  const auto& supply = entries_[entry];
  Prospect prospect{.entry = static_cast<std::uint32_t>(entry)};
  double share = 0;
  bool any_suits = false;
  for (auto i = supply.variants.size(); i-- > 0;) {
    const auto& variant = supply.variants[i];
    const bool refuses =
        variant.ad != nullptr ? verdicts.of_templates->no[places_[entry][i]] : verdicts.of_ads->no[entry];
    if (refuses || !variant.slot.fits(size)) continue;
    share += variant.share;
    any_suits = true;
    prospect.variant = static_cast<std::uint8_t>(i);
  }
  if (share > 0) {
    prospect.chance = static_cast<float>(std::clamp(share, least_chance, 1.0));
    return prospect;
  }
  const auto& seen = supply.after.pilots;
  if (any_suits && seen.count < several_pilots) return prospect;  // Until then the ad's size is believed.
  if (verdicts.of_ads->no[entry] || !supply.stated.at_most.fits(size)) return std::nullopt;

  const bool is_firm =
      !any_suits && seen.count >= several_pilots && now_ - seen.newest_at <= no_is_trusted_for;
  prospect.outlook = !supply.is_known() ? Outlook::untried : is_firm ? Outlook::refused : Outlook::doubtful;
  return prospect;
}

/// An entry with no template cannot tell what its nodes have. If few of the seen entries suit the job, it is
/// taken to be like most of those. If none does, the unseen ones are the job's best hope.
void PilotJudge::weigh_unseen_entries(Prospects& prospects, const Verdicts& verdicts) const {
  const auto is_seen = [&](const Prospect& each) { return entries_[each.entry].is_known(); };
  double seen = 0;
  double suiting = 0;
  bool has_a_usable_one = false;
  for (const auto& each : prospects) {
    if (!is_seen(each)) continue;
    ++seen;
    suiting += each.is_expected() ? 1 : 0;
    const auto& supply = entries_[each.entry];
    has_a_usable_one |= each.is_expected() && supply.takes_requests && supply.reliability.delivers();
  }
  const bool is_rare = has_a_usable_one && suiting < usual_share * seen;
  const auto is_a_guess = [&](const Prospect& each) {
    return each.is_expected() && !is_seen(each) && !verdicts.of_ads->yes[each.entry];
  };
  const bool ads_favour_some = std::ranges::any_of(prospects, [&](const Prospect& each) {
    return each.is_expected() && !verdicts.of_ads->less_likely[each.entry];
  });
  for (auto& each : prospects) {
    if (is_a_guess(each) && (is_rare || (ads_favour_some && verdicts.of_ads->less_likely[each.entry])))
      each.outlook = Outlook::untried;
  }
}

}  // namespace glidepath::demand::packing
