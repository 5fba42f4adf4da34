#include "demand/packing/reliability.hpp"

#include <cmath>

namespace glidepath::demand::packing {
namespace {

using Trouble = Reliability::Trouble;

constexpr Count probe = 1;
constexpr double trust_in_a_probe = 0.01;
constexpr double most_in_full_trust = 100;

// Times with pilots on the way and none joining, as multiples of health.patience.
constexpr double usual_wait = 1;
constexpr double wait_of_a_dead_site = 2;
constexpr double wait_that_halves_trust = 8;  // Beyond the usual one.
constexpr double delay_of_a_slow_queue = 2;
constexpr double longest_wait_counted = 24;

/// Likewise, with nothing on the way. A Factory acts on a request within a few of its cycles.
constexpr double wait_for_a_submission = 0.25;

/// While no pilot is queued or starting, the measured wait shrinks at this rate, so that the entry is
/// retried.
constexpr double fading_of_doubt = 0.25;

constexpr auto delay_remembered_for = std::chrono::hours{24};
constexpr double delays_a_place_is_kept = 2;
constexpr Count most_places_kept = 3;

constexpr Count several_unseen = 5;
constexpr Count too_many_to_be_starting = 50;  // With none at all in the pool.

/// The fewest pilots that were missing from the pool at any time in the last whole period. A Factory counts
/// them against the maximum, so they would otherwise take the place of new ones for ever.
Count lost_pilots(const EntryObservation& observed, Count unseen, const LearnedOfEntry& before,
                  LearnedOfEntry& after) {
  auto lost = std::min(before.lost_pilots, unseen);
  auto watched = before.seconds_missing;
  const auto fewest = watched > 0 ? std::min(before.fewest_missing, unseen) : unseen;
  watched = unseen > 0 ? watched + observed.elapsed.count() : 0;
  if (watched >= 2 * observed.patience.count()) {
    lost = fewest;
    watched = 0;
  }
  after.lost_pilots = lost;
  after.fewest_missing = fewest;
  after.seconds_missing = watched;
  return lost;
}

/// The Factory removes held pilots, so its count of them keeps returning to 0. Each report of some therefore
/// holds for health.patience.
bool factory_holds_pilots(const EntryObservation& observed, bool one_joined, const LearnedOfEntry& before,
                          LearnedOfEntry& after) {
  auto until = one_joined ? 0 : before.held_until;
  const auto& pilots = observed.plan.pilots;
  if (pilots && pilots->held.value_or(0) > observed.pilots_in_pool / 2)
    until = observed.now + observed.patience.count();
  if (until <= observed.now) return false;
  after.held_until = std::min(until, observed.now + observed.patience.count());
  return true;
}

/// Whether the Factory counts pilots as running that do not join the pool. After health.patience of that,
/// only a pilot that joins clears the entry.
bool pilots_fail_to_join(const EntryObservation& observed, bool one_joined, Count missing,
                         const LearnedOfEntry& before, LearnedOfEntry& after) {
  const auto patience = observed.patience.count();
  auto lasted = one_joined ? 0 : before.seconds_not_joining;
  if (lasted < patience && observed.plan.pilots)
    lasted = missing >= several_unseen && !one_joined ? lasted + observed.elapsed.count() : 0;
  after.seconds_not_joining = lasted;
  const bool reports_failures = observed.plan.counts.value().slots.failure_reports > 0;
  return lasted >= patience ||
         (observed.pilots_in_pool == 0 && (reports_failures || missing >= too_many_to_be_starting));
}

/// Whether the Factory has long been asked for pilots, and has queued none. It need not say why.
bool factory_submits_nothing(const EntryObservation& observed, bool has_any_coming,
                             const LearnedOfEntry& before, LearnedOfEntry& after) {
  // A count that could not be read is no sign of an empty queue.
  has_any_coming |= !observed.plan.pilots && !observed.plan.counts.value().skipped_ad.empty();
  const auto patience = static_cast<double>(observed.patience.count());
  const auto change =
      static_cast<double>(observed.elapsed.count()) * (before.was_asked ? 1 : -fading_of_doubt);
  after.seconds_not_submitted =
      has_any_coming ? 0 : std::clamp(before.seconds_not_submitted + change, 0.0, patience);
  return after.seconds_not_submitted >= wait_for_a_submission * patience;
}

}  // namespace

Reliability reliability_of(const EntryObservation& observed, const LearnedOfEntry& before,
                           LearnedOfEntry& after) {
  const auto& joined = observed.joined;
  const auto newest = before.newest_start;
  const bool one_joined = std::ssize(joined.startds) > before.nodes || joined.newest_start > newest;
  after.nodes = std::ssize(joined.startds);
  after.newest_start = joined.newest_start;

  Reliability reliability;
  Count starting = 0;
  std::chrono::duration<double> waited{one_joined ? 0 : before.seconds_without_a_join};
  if (const auto& pilots = observed.plan.pilots) {
    const auto unseen = std::max<Count>(pilots->running - observed.pilots_in_pool, 0);
    reliability.lost = lost_pilots(observed, unseen, before, after);
    starting = unseen - reliability.lost;
    reliability.on_the_way = pilots->idle + starting;
    if (!one_joined) waited += observed.elapsed * (reliability.on_the_way > 0 ? 1 : -fading_of_doubt);
  }
  waited = std::clamp<decltype(waited)>(waited, {}, longest_wait_counted * observed.patience);
  after.seconds_without_a_join = waited.count();
  const auto fading = std::exp(-std::chrono::duration<double>(observed.elapsed) / delay_remembered_for);
  after.usual_delay = std::max(one_joined ? before.seconds_without_a_join : 0, fading * before.usual_delay);
  reliability.waited = std::chrono::floor<Seconds>(waited);

  const auto patiences = waited / observed.patience;
  reliability.most = std::numeric_limits<Count>::max();
  if (patiences > usual_wait) {
    reliability.trouble = Trouble::slow;
    reliability.trust = 1 / (1 + (patiences - usual_wait) / wait_that_halves_trust);
    // A site that runs our pilots is more likely full than dead.
    const bool seems_dead = observed.pilots_in_pool == 0 && patiences >= wait_of_a_dead_site;
    reliability.most =
        seems_dead
            ? probe
            : std::max(probe, static_cast<Count>(most_in_full_trust * reliability.trust * reliability.trust));
  }
  if (factory_submits_nothing(observed, one_joined || reliability.on_the_way > 0, before, after))
    reliability.trouble = Trouble::not_submitted;
  // Lost pilots say nothing against an entry whose others do join.
  const auto missing = starting + (observed.pilots_in_pool == 0 ? reliability.lost : 0);
  if (pilots_fail_to_join(observed, one_joined, missing, before, after))
    reliability.trouble = Trouble::not_joining;
  if (factory_holds_pilots(observed, one_joined, before, after)) reliability.trouble = Trouble::held;
  if (!reliability.delivers()) {
    reliability.trust = trust_in_a_probe;
    reliability.most = probe;
  }
  return reliability;
}

Count places_to_keep(const Reliability& reliability, const LearnedOfEntry& learned, UnixTime now,
                     Seconds patience) {
  const bool is_slow = learned.usual_delay > delay_of_a_slow_queue * static_cast<double>(patience.count());
  const bool is_needed =
      static_cast<double>(now - learned.needed_at) < delays_a_place_is_kept * learned.usual_delay;
  return is_slow && is_needed && reliability.delivers() ? std::min(reliability.on_the_way, most_places_kept)
                                                        : 0;
}

}  // namespace glidepath::demand::packing
