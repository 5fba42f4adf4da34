#include "cycle/leadership.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/log.hpp"

namespace glidepath::cycle {
namespace {

using Role = Heartbeat::Role;
using safety::Obstacle;
using safety::Rival;

/// Why the other instance should have the lead, and for how many cycles that must have been so.
struct BetterClaim {
  std::string_view why;
  int cycles;
};

// The two notice a common failure up to a cycle and a timeout apart, and its end up to a backoff apart.
std::optional<BetterClaim> better_claim(const Heartbeat& peer, const Heartbeat& ours,
                                        const std::string& collector) {
  if (!peer.blindness) return std::nullopt;
  if (!ours.blindness) return BetterClaim{"our cycles have stalled", 2};
  const auto gravest = [](const Heartbeat& of) {
    return std::pair(of.blindness->groups, of.blindness->factories);
  };
  if (gravest(peer) < gravest(ours)) return BetterClaim{"it can see what we cannot", 2};
  if (gravest(peer) > gravest(ours)) return std::nullopt;
  if (peer.leads > 0) {
    const bool gathers = peer.preference < ours.preference && peer.configuration == ours.configuration;
    return gathers ? std::optional<BetterClaim>({"it leads at another Factory", 2}) : std::nullopt;
  }
  if (peer.blindness < ours.blindness && safety::obstacles_to_takeover(ours, peer, collector).empty())
    return BetterClaim{"it can read schedds that we cannot", 7};
  return std::nullopt;
}

std::string_view what_became_of(const Rival* peer) {
  if (peer != nullptr && peer->heartbeat.role == Role::stopped) return "has stopped";
  return peer != nullptr && peer->may_run() ? "follows" : "is silent";
}

std::optional<Reason> doubt_from(const Rival& rival, const std::string& source) {
  const auto name = rival.heartbeat.writer.instance();
  if (rival.forgery) {
    return Reason{
        Reason::Kind::second_writer, source,
        fmt::format("'{}' has overwritten the heartbeat of {}", printable(rival.forgery->identity), name),
        "see whether that is its token's identity; if not, tell the Factory's operators"};
  }
  if (!rival.may_run() || rival.heartbeat.leads == 0) return std::nullopt;
  return Reason{Reason::Kind::not_sole_leader, source, name + " leads at another Factory",
                "let both instances reach every Factory"};
}

}  // namespace

void Leadership::reconfigure(config::ConfigPtr config) {
  config_ = std::move(config);
  auto before = std::exchange(seats_, {});
  for (const auto& factory : config_->factories)
    seats_[factory.collector] = std::move(before[factory.collector]);
}

Heartbeat Leadership::own(const std::string& collector, Heartbeat described) const {
  described.beat = beats_;
  described.role = at(collector).role();
  described.preference = ha().preference();
  described.takeover_after = ha().takeover_after;
  described.leads = leads();
  described.configuration = ha().digests;
  return described;
}

Heartbeat Leadership::next_beat(const std::string& collector, Heartbeat described) {
  ++beats_;
  return own(collector, std::move(described));
}

void Leadership::on_beat(const std::string& collector, const Heartbeat& sent, Now began,
                         OtherHeartbeats others, Now now) {
  auto& election = seats_.at(collector).election;
  const bool led = election.leads();
  election.on_beat(sent, began, std::move(others), ha(), now);
  const auto* const peer = election.latest_run_of(ha().peer());
  if (peer != nullptr && peer->heartbeat.role == Role::leader) last_leading_peer_ = peer->heartbeat;
  if (election.leads() && !led)
    log::info("leading at Factory {}: {} {}", collector, ha().peer(), what_became_of(peer));
  if (led && !election.leads())
    log::warning("no longer leading at Factory {}: another instance says that it does", collector);
  yield_if_outdone(collector, sent, now.instant);
}

const Heartbeat* Leadership::live_peer(const std::string& collector) const {
  const auto* const peer = at(collector).latest_run_of(ha().peer());
  return at(collector).is_watching() && peer != nullptr && peer->runs() ? &peer->heartbeat : nullptr;
}

void Leadership::yield_if_outdone(const std::string& collector, const Heartbeat& sent, Instant now) {
  auto& [election, outdone_since] = seats_.at(collector);
  const auto* const peer = election.leads() ? live_peer(collector) : nullptr;
  const auto claim = peer != nullptr ? better_claim(*peer, sent, collector) : std::nullopt;
  outdone_since = claim ? std::optional(outdone_since.value_or(now)) : std::nullopt;
  if (!claim ||
      now - outdone_since.value_or(now) < std::max(claim->cycles * config_->interval, ha().takeover_after))
    return;
  // Everywhere at once, or the peer would take our lead at the other Factories for a reason to wait.
  for (auto& [where, seat] : seats_) {
    if (!seat.election.leads() || live_peer(where) == nullptr) continue;
    log::warning("yielding to {} at Factory {}: {}", ha().peer(), where, claim->why);
    seat.election.resign();
  }
}

bool Leadership::expire(Now now) {
  const auto before = leads();
  for (auto& [collector, seat] : seats_) {
    const bool led = seat.election.leads();
    seat.election.expire(now);
    if (led && !seat.election.leads()) {
      log::warning("no longer leading at Factory {}: no heartbeat was proven there for {}", collector,
                   format_duration(ha().tenure()));
    }
  }
  return leads() != before;
}

void Leadership::resign() {
  for (auto& seat : seats_ | std::views::values) seat.election.resign();
}

void Leadership::stepped_down(const std::string& collector) {
  if (seats_.contains(collector)) seats_.at(collector).election.stepped_down();
}

Result<std::string> Leadership::hand_over(const Describe& describe) {
  if (leads() == 0)
    return fail("this instance, {}, does not lead, so it has nothing to hand over", ha().instance);
  std::string hindrances;
  for (const auto& each : status(describe).obstacles)
    hindrances += fmt::format("; {} ({})", each.detail, each.remedy);
  if (!hindrances.empty())
    return fail("{} could not take over, so this instance goes on leading{}", ha().peer(), hindrances);
  resign();
  log::info("by an operator's command: handing over to {}", ha().peer());
  return "handing over to " + ha().peer();
}

Count Leadership::leads() const {
  return std::ranges::count_if(seats_ | std::views::values,
                               [](const Seat& each) { return each.election.leads(); });
}

std::vector<Reason> Leadership::doubts_at(const std::string& collector) const {
  const auto source = "factory " + collector;
  if (!at(collector).leads()) {
    return {{Reason::Kind::not_sole_leader, source, "this instance does not lead there",
             leads() == 0 ? "nothing needs doing: only the leader removes"
                          : "let both instances reach every Factory"}};
  }
  std::vector<Reason> doubts;
  for (const auto& rival : at(collector).rivals() | std::views::values) {
    if (auto doubt = doubt_from(rival, source)) doubts.push_back(*std::move(doubt));
  }
  return doubts;
}

HaStatus Leadership::status(const Describe& describe) const {
  HaStatus status{
      .factories = {}, .leads = leads() > 0, .heir = ha().peer(), .last_leading_peer = last_leading_peer_};
  const auto add = [&](Obstacle obstacle) {
    if (!std::ranges::contains(status.obstacles, obstacle)) status.obstacles.push_back(std::move(obstacle));
  };
  const bool we_inherit =
      !status.leads && std::ranges::any_of(seats_ | std::views::keys, [&](const auto& collector) {
        return live_peer(collector) != nullptr && live_peer(collector)->leads > 0;
      });
  if (we_inherit) status.heir = ha().instance;
  for (const auto& [collector, seat] : seats_) {
    const auto& election = seat.election;
    const auto* const latest = election.latest_run_of(ha().peer());
    const auto& ours = status.factories[collector] = {
        own(collector, describe(collector)), election.leads(), election.is_watching(),
        latest != nullptr ? std::optional(*latest) : std::nullopt, election.vacant_at(ha())};
    if (const auto* twin = election.latest_run_of(ha().instance); twin != nullptr && twin->runs())
      add(safety::namesake(ha().instance));
    // A Factory at which nobody leads has nothing to take over. One that only the heir fails at shows in its
    // blindness.
    if (!election.is_watching() && !election.leads() && (status.leads || we_inherit)) continue;
    if (const auto* const peer = live_peer(collector)) {
      std::ranges::for_each(we_inherit ? safety::obstacles_to_takeover(*peer, ours.own, collector)
                                       : safety::obstacles_to_takeover(ours.own, *peer, collector),
                            add);
    } else if (election.is_watching()) {
      add(safety::no_heartbeat(ha().peer(), collector));
    } else {
      add({Obstacle::Kind::no_heartbeat,
           fmt::format("our own heartbeat is not proven at Factory {}, so nothing is known of {}", collector,
                       ha().peer()),
           "mend that Factory, if it is a failing source"});
    }
  }
  return status;
}

}  // namespace glidepath::cycle
