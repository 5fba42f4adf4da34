#include "demand/packing/congestion.hpp"

#include <algorithm>

namespace glidepath::demand::packing {
namespace {

/// An entry keeps up if, within its time to deliver, this share of the wanted pilots has joined. The rest may
/// be the hedge.
constexpr double share_to_join = 0.5;

/// Or if it has grown so fast that it would start all that are queued in this many of those times.
constexpr Count times_to_grow = 4;

/// In multiples of health.patience. While jobs wait, a full entry is found so again long before.
constexpr Count belief_lasts = 3;

Count joined_since(UnixTime newest_start, const JoinedPilots& joined) {
  return std::ranges::count_if(joined.startds, [&](const Startd& startd) {
    return startd.largest->detail && startd.largest->detail->started_at > newest_start;
  });
}

}  // namespace

Seconds time_to_deliver(const config::Config& config) {
  auto time = config.health.patience;
  for (const auto& tier : config.tiers) {
    if (tier.after > Seconds{0}) time = std::min(time, tier.after / 2);
  }
  return time;
}

Congestion congestion_of(const PlanInput& input, const EntrySupply& entry, const JoinedPilots& joined) {
  const auto& config = input.config;
  if (!jobs_may_pass_on(config)) return {};
  const auto& before = entry.before().congestion;
  const auto startds_of_a_pilot = entry.stated.startds;
  const auto elapsed = time_between(before.seen_at, input.now, config).count();
  const auto pilots = entry.pilots_in_pool;
  const auto newcomers = joined_since(before.newest_start, joined);
  auto after = before;
  after.seen_at = input.now;
  if (input.snapshot.pool->young) return after;  // It may lack pilots that have joined.
  after.pilots = pilots;
  after.newest_start = joined.newest_start;
  after.seconds_full = std::max<Count>(before.seconds_full - elapsed, 0);

  auto& trial = after.trial;
  if (trial.wanted == 0) trial = {.wanted = before.wanted, .pilots = before.pilots};
  trial.startds_joined += newcomers;
  // A later tier may take the waiting jobs away, so at a full entry a lull only pauses the trial.
  if (before.wanted > 0) {
    trial.wanted = std::min(trial.wanted, before.wanted);
    trial.seconds += elapsed;
  } else if (!after.is_full()) {
    trial = {};
  }

  const bool has_delivered = static_cast<double>(trial.startds_joined) >=
                             share_to_join * static_cast<double>(trial.wanted * startds_of_a_pilot);
  const auto queued = entry.seen->plan.pilots.transform([](const auto& counts) { return counts.idle; })
                          .value_or(input.group.limits.max_idle_per_entry);
  if (has_delivered ||
      times_to_grow * (pilots - trial.pilots) >= std::min(trial.wanted, std::max<Count>(queued, 1))) {
    if (trial.wanted > 0 && has_delivered && pilots > std::max(after.full_at, trial.pilots))
      after.seconds_full = 0;
    trial = {};
  } else if (Seconds{trial.seconds} >= time_to_deliver(config)) {
    after.full_at = pilots;
    after.seconds_full = belief_lasts * config.health.patience.count();
    trial = {};
  }
  if (!after.is_full()) after.full_at = 0;
  return after;
}

Count pilots_to_count_on(const Congestion& congestion, Count pilots_in_pool) {
  if (!congestion.is_full()) return std::numeric_limits<Count>::max();
  const auto growth = pilots_in_pool - congestion.full_at;
  return growth < 0 ? -growth : times_to_grow * growth;
}

Count pilots_that_joined_lately(const PlanInput& input, const JoinedPilots& joined,
                                Count startds_of_a_pilot) {
  return joined_since(input.now - time_to_deliver(input.config).count(), joined) / startds_of_a_pilot;
}

}  // namespace glidepath::demand::packing
