#include "condor/slot_ads.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <ranges>

#include "condor/constraints.hpp"
#include "model/slot_ad.hpp"

namespace glidepath::condor {
namespace {

constexpr std::size_t newest_pilots_of_an_entry = 4;
constexpr std::size_t most_first_reads = 5000;
constexpr std::size_t most_repeated_reads = 500;
constexpr std::size_t longest_slot_ad = std::size_t{128} << 10U;
constexpr std::size_t longest_slot_name = 300;

/// One argument of a command may have 128 KiB.
constexpr std::size_t most_bytes_of_names = std::size_t{100} << 10U;

/// Enough to find one ad that breaks the query, by halving.
constexpr int most_failed_queries = 14;

bool has_a_core_free(const Slot& slot) { return slot.use == Slot::Use::unclaimed && slot.cpus >= 1; }

std::pair<UnixTime, Count> version_of(const Slot& slot) {
  return {slot.detail->heard_at.value_or(0), slot.detail->updates};
}

/// Each entry's newest pilots come first, so that a limit on the reads leaves no entry out.
std::vector<std::pair<std::string, Slot>*> slots_to_judge(Pool& pool, const config::Config& config) {
  using NamedSlot = std::pair<std::string, Slot>;
  std::set<std::string_view> clients;
  for (const auto& group : config.groups) {
    if (group.sizing.evaluates_requirements()) clients.insert(group.client_name);
  }
  boost::unordered_flat_map<const Origin*, std::vector<NamedSlot*>> by_origin;
  for (auto& each : pool.slots) {
    const auto& slot = each.second;
    if (slot.detail && !slot.reports_failure() && clients.contains(slot.origin->client))
      by_origin[slot.origin].push_back(&each);
  }
  std::vector<NamedSlot*> newest;
  std::vector<NamedSlot*> free;
  for (auto& slots : by_origin | std::views::values) {
    std::ranges::sort(slots, std::greater{}, [](const NamedSlot* each) {
      const auto& [name, slot] = *each;
      return std::tuple(slot.detail->started_at, pilot_of(name), slot.all_cpus(), std::string_view(name));
    });
    std::vector<std::string_view> pilots;
    for (auto* each : slots) {
      const auto pilot = pilot_of(each->first);
      if (pilots.size() < newest_pilots_of_an_entry && !std::ranges::contains(pilots, pilot)) {
        pilots.push_back(pilot);
        newest.push_back(each);
      } else if (has_a_core_free(each->second)) {
        free.push_back(each);
      }
    }
  }
  newest.insert(newest.end(), free.begin(), free.end());
  return newest;
}

}  // namespace

Task<std::shared_ptr<Pool>> SlotAds::add_to(std::shared_ptr<Pool> pool, Session session,
                                            std::string collector, const config::Config& config) {
  const auto wanted = slots_to_judge(*pool, config);
  ++reads_;
  failures_left_ = most_failed_queries;
  const auto due = due_among(wanted);
  for (std::span left(due); !left.empty();) {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < left.size() && bytes < most_bytes_of_names; ++count)
      bytes += std::min(left[count]->first.size(), longest_slot_name) + 4;
    if (!co_await fetch(left.first(count), session, collector)) break;
    left = left.subspan(count);
  }

  decltype(held_) kept;
  std::vector<const RawAd*> ads;
  for (auto* each : wanted) {
    auto held = held_.extract(each->first);
    if (!held) continue;
    const auto detail = std::make_shared<SlotDetail>(*each->second.detail);
    detail->ad = held.mapped().ad;
    each->second.detail = detail;
    ads.push_back(detail->ad.get());
    kept.insert(std::move(held));
  }
  held_ = std::move(kept);
  pool->read_by_start = read_by_start(ads);
  co_return pool;
}

std::vector<const SlotAds::NamedSlot*> SlotAds::due_among(std::span<NamedSlot* const> wanted) const {
  std::vector<const NamedSlot*> due;
  std::vector<std::pair<Count, const NamedSlot*>> changed;
  for (const auto* each : wanted) {
    const auto found = held_.find(each->first);
    const bool is_free = has_a_core_free(each->second);
    if (found == held_.end() || (is_free && !found->second.was_free)) {
      if (due.size() < most_first_reads) due.push_back(each);
    } else if (is_free && found->second.version != version_of(each->second)) {
      changed.emplace_back(found->second.read_in, each);
    }
  }
  std::ranges::sort(changed);
  std::ranges::copy(changed | std::views::take(most_repeated_reads) | std::views::values,
                    std::back_inserter(due));
  return due;
}

/// A query for whole ads makes the collector follow no reference, so it needs no screen.
Task<bool> SlotAds::fetch(std::span<const NamedSlot* const> slots, const Session& session,
                          const std::string& collector) {
  std::vector<std::string_view> names;
  for (const auto* each : slots) names.push_back(std::string_view(each->first).substr(0, longest_slot_name));
  const auto output = co_await session.whole_ads(
      collector,
      fmt::format(R"(!({}) && {} && unparse(self) == "" && size(string(self)) < {})",
                  is_written_as("SlotType", "Dynamic"), is_like_any("Name", names), longest_slot_ad));
  if (!output && (--failures_left_ <= 0 || session.time_left() <= Duration::zero())) co_return false;
  if (!output && slots.size() > 1) {
    if (!co_await fetch(slots.first(slots.size() / 2), session, collector)) co_return false;
    co_return co_await fetch(slots.subspan(slots.size() / 2), session, collector);
  }

  std::unordered_map<std::string, RawAdPtr> ads;
  for (auto line : split(output ? *output : std::string_view(), "\n")) {
    if (line.ends_with(',')) line.remove_suffix(1);
    const auto ad = RawAd::parse(line);
    if (const auto* const name = ad ? ad->find("Name") : nullptr)
      ads[std::string(name->expression())] = std::make_shared<RawAd>(without_bookkeeping(*ad));
  }
  for (const auto* each : slots) {
    const auto& ad = ads[Value(each->first).literal()];
    held_[each->first] = {ad ? ad : unreadable_slot_ad(), version_of(each->second),
                          has_a_core_free(each->second), reads_};
  }
  co_return true;
}

}  // namespace glidepath::condor
