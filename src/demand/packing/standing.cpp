#include "demand/packing/standing.hpp"

#include "demand/packing/learned.hpp"

namespace glidepath::demand::packing {
namespace {

using Trouble = Standing::Trouble;

constexpr Count probe = 1;
constexpr double trust_in_a_probe = 0.01;
constexpr double most_in_full_trust = 100;

// Times with pilots on the way and none joining, as multiples of health.patience.
constexpr double usual_wait = 2.0 / 3;
constexpr double wait_of_a_dead_site = 2;
constexpr double wait_that_halves_trust = 10.0 / 3;  // Beyond the usual one.
constexpr double longest_wait_counted = 24;

/// With nothing on the way the wait runs back at this rate, so that the entry is tried again.
constexpr double fading_of_doubt = 0.25;

constexpr Count several_unseen = 5;
constexpr Count too_many_to_be_starting = 50;  // With none at all in the pool.

/// The fewest pilots that were missing from the pool at any time in the last whole period. A Factory counts
/// them against the maximum, so they would otherwise take the place of new ones for ever.
Count lost_pilots(const Evidence& evidence, Count unseen, const PolicyMemory& before, PolicyMemory& after) {
  auto lost = std::min(recall_count(before, "lost"), unseen);
  auto watched = recall_count(before, "missing_for");
  const auto fewest = watched > 0 ? std::min(recall_count(before, "missing"), unseen) : unseen;
  watched = unseen > 0 ? watched + evidence.elapsed.count() : 0;
  if (watched >= 2 * evidence.patience.count()) {
    lost = fewest;
    watched = 0;
  }
  remember(after, "lost", lost);
  remember(after, "missing", fewest);
  remember(after, "missing_for", watched);
  return lost;
}

/// The Factory's count of held pilots swings to 0 as it clears them away, so a sighting lasts.
bool holds_pilots(const Evidence& evidence, bool one_joined, const PolicyMemory& before,
                  PolicyMemory& after) {
  auto until = one_joined ? 0 : recall_count(before, "held_until");
  const auto& pilots = evidence.plan.pilots;
  if (pilots && pilots->held.value_or(0) > evidence.pilots_in_pool / 2)
    until = evidence.now + evidence.patience.count();
  if (until <= evidence.now) return false;
  remember(after, "held_until", std::min(until, evidence.now + evidence.patience.count()));
  return true;
}

/// Once that has lasted, only a pilot that joins ends it.
bool swallows_pilots(const Evidence& evidence, bool one_joined, Count missing, const PolicyMemory& before,
                     PolicyMemory& after) {
  const auto patience = evidence.patience.count();
  auto lasted = one_joined ? 0 : recall_count(before, "not_joining_for");
  if (lasted < patience && evidence.plan.pilots)
    lasted = missing >= several_unseen && !one_joined ? lasted + evidence.elapsed.count() : 0;
  remember(after, "not_joining_for", lasted);
  const bool reports_failures = evidence.plan.counts.value().slots.failure_reports > 0;
  return lasted >= patience ||
         (evidence.pilots_in_pool == 0 && (reports_failures || missing >= too_many_to_be_starting));
}

}  // namespace

Standing standing_of(const Evidence& evidence, const PolicyMemory& before, PolicyMemory& after) {
  const auto& joined = evidence.joined;
  const auto newest = recall_count(before, "newest_start");
  const bool one_joined = joined.nodes > recall_count(before, "nodes") || joined.newest_start > newest;
  remember(after, "nodes", joined.nodes);

  remember(after, "newest_start", joined.newest_start);

  Standing standing;
  Count starting = 0;
  std::chrono::duration<double> waited{one_joined ? 0 : recall(before, "waited").value_or(0)};
  if (const auto& pilots = evidence.plan.pilots) {
    const auto unseen = std::max<Count>(pilots->running - evidence.pilots_in_pool, 0);
    standing.lost = lost_pilots(evidence, unseen, before, after);
    starting = unseen - standing.lost;
    standing.on_the_way = pilots->idle + starting;
    if (!one_joined) waited += evidence.elapsed * (standing.on_the_way > 0 ? 1 : -fading_of_doubt);
  }
  waited = std::clamp<decltype(waited)>(waited, {}, longest_wait_counted * evidence.patience);
  remember(after, "waited", waited.count());
  standing.waited = std::chrono::floor<Seconds>(waited);

  const auto patiences = waited / evidence.patience;
  standing.most = std::numeric_limits<Count>::max();
  if (patiences > usual_wait) {
    standing.trouble = Trouble::slow;
    standing.trust = 1 / (1 + (patiences - usual_wait) / wait_that_halves_trust);
    // A site that runs our pilots is more likely full than dead.
    const bool seems_dead = evidence.pilots_in_pool == 0 && patiences >= wait_of_a_dead_site;
    standing.most =
        seems_dead
            ? probe
            : std::max(probe, static_cast<Count>(most_in_full_trust * standing.trust * standing.trust));
  }
  // Lost pilots say nothing against an entry whose others do join.
  const auto missing = starting + (evidence.pilots_in_pool == 0 ? standing.lost : 0);
  if (swallows_pilots(evidence, one_joined, missing, before, after)) standing.trouble = Trouble::not_joining;
  if (holds_pilots(evidence, one_joined, before, after)) standing.trouble = Trouble::held;
  if (standing.trouble > Trouble::slow) {
    standing.trust = trust_in_a_probe;
    standing.most = probe;
  }
  return standing;
}

}  // namespace glidepath::demand::packing
