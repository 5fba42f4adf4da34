#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "demand/factory_limits.hpp"
#include "report/health/symptoms.hpp"

namespace glidepath::health {
namespace {

std::string security_classes_of(const config::Group& group) {
  std::set<std::string_view> classes;
  for (const auto& credential : group.credentials) {
    if (!credential.security_class.empty()) classes.insert(credential.security_class);
  }
  return classes.empty() ? "our security class" : fmt::format("security class {}", fmt::join(classes, ", "));
}

/// A Factory reports on every request that it accepts, even on one for no pilots. It reports on none that it
/// refuses, and tells only its log why.
Symptom unacknowledged(const EntryFacts& seen) {
  const auto classes = security_classes_of(seen.group);
  if (seen.factory_knows_us) {
    return {Symptom::State::present, "the Factory acknowledges other requests of ours, but not this one",
            fmt::format("ask its operators whether the entry allows {} and can use our credential; the "
                        "entry's log says why it skips the request",
                        classes)};
  }
  return {Symptom::State::present, "the Factory acknowledges none of our requests",
          fmt::format("ask its operators whether it knows the security name {} under the identity {}, with "
                      "{}, and can use our credential; its log says why it skips our requests",
                      seen.group.security_name,
                      seen.input.setup.config->factory(seen.plan.entry->id.collector).my_identity, classes)};
}

/// A Factory never clears the attributes that say which limit it has hit, so the counts are compared instead.
std::optional<std::string> limit_reached(const EntryFacts& seen) {
  const auto limits =
      demand::factory_limits(*seen.input.setup.config, seen.group, seen.input.snapshot, seen.plan);
  if (!limits.are_reached()) return std::nullopt;
  if (limits.queued <= 0) return "the pilots of others fill its queue there";
  return fmt::format("its limits there leave room for {} of ours, and {} run", std::max(limits.in_all, 0.0),
                     limits.ours.running);
}

Symptom nothing_queued(const EntryFacts& seen) {
  const auto symptom = [](std::string_view sign, std::string remedy) {
    return Symptom{Symptom::State::present,
                   fmt::format("we ask for pilots, and the Factory queues none{}", sign), std::move(remedy)};
  };
  if (const auto limit = limit_reached(seen))
    return symptom(": " + *limit, "ask the Factory's operators to raise that limit");
  const auto classes = security_classes_of(seen.group);
  const auto& counters = seen.client.counters;
  if (counters[FactoryCounter::RequestedIdle] > 0 && counters[FactoryCounter::RequestedAdjustedIdle] == 0) {
    return symptom(": it has cut the request to 0",
                   fmt::format("ask the Factory's operators whether the entry has a downtime for {}, or "
                               "leaves the security name {} off its allow list",
                               classes, seen.group.security_name));
  }
  return symptom("", fmt::format("ask the Factory's operators to read the entry's log: its condor_submit may "
                                 "fail, it may be unable to use our credential, or {} may be at its limit",
                                 classes));
}

}  // namespace

Symptom not_submitted(const EntryFacts& seen) {
  using enum Symptom::State;
  const auto& pilots = seen.plan.pilots;
  if (seen.plan.down || seen.running_count_rose || seen.pilot_joined) return {};
  if (pilots && pilots->idle + pilots->held.value_or(0) > 0) return {};
  if (seen.client.published_requests == 0 || seen.client.unreadable) return {unknown};
  // A Factory keeps queued and running pilots together within the maximum.
  if (pilots && (seen.asked.idle == 0 || seen.asked.max <= pilots->running)) return {intermittent};
  if (!seen.ignored_for_long) return {present};
  return pilots ? nothing_queued(seen) : unacknowledged(seen);
}

}  // namespace glidepath::health
