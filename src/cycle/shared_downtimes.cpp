#include "cycle/shared_downtimes.hpp"

#include <algorithm>

namespace glidepath::cycle {
namespace {

/// Less than this is the heartbeats' delay, and no difference between the clocks.
constexpr UnixTime same_end_within = 120;

std::string instance_of(const std::string& origin) { return origin.substr(0, origin.find('/')); }

bool has_seen(const DowntimesSeen& seen, const DowntimeId& id) {
  const auto found = seen.find(id.origin);
  return found != seen.end() && found->second >= id.number;
}

Downtime by_our_clock(Downtime downtime, Seconds clock_lead) {
  if (is_for_a_duration(downtime) && std::abs(clock_lead.count()) > same_end_within)
    downtime.end = std::max<UnixTime>(downtime.end.value_or(0) - clock_lead.count(), 0);
  return downtime;
}

}  // namespace

// Each run numbers under an origin of its own. Under an earlier one, a state from a backup would claim to
// have seen, and so to have ended, every downtime that was set since.
void SharedDowntimes::number_new(const std::string& instance, UnixTime now) {
  for (auto& downtime : downtimes) {
    if (!downtime.id.origin.empty()) continue;
    if (own_origin.empty()) own_origin = fmt::format("{}/{}.{}", instance, now, seen.size());
    downtime.id = {own_origin, ++seen[own_origin]};
  }
}

void SharedDowntimes::merge(const SharedDowntimes& theirs, const std::string& instance,
                            std::optional<Seconds> clock_lead) {
  std::map<DowntimeId, Downtime> held;
  for (const auto& each : theirs.downtimes)
    held.emplace(each.id, by_our_clock(each, clock_lead.value_or(Seconds{})));
  std::erase_if(downtimes, [&](const Downtime& each) {
    return has_seen(theirs.seen, each.id) && !held.contains(each.id);
  });
  for (auto& each : downtimes) {
    const auto same = held.find(each.id);
    if (!clock_lead || same == held.end() || instance_of(each.id.origin) == instance) continue;
    if (std::abs(each.end.value_or(0) - same->second.end.value_or(0)) > same_end_within)
      each.end = same->second.end;
  }
  for (auto& [id, downtime] : held) {
    if (has_seen(seen, id) || !has_seen(theirs.seen, id)) continue;
    downtime.reason = "set on instance " + instance_of(id.origin);
    downtimes.push_back(std::move(downtime));
  }
  for (const auto& [origin, number] : theirs.seen) seen[origin] = std::max(seen[origin], number);
}

}  // namespace glidepath::cycle
