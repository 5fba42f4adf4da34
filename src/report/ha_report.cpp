#include "report/ha_report.hpp"

#include <algorithm>
#include <ranges>

#include "cycle/status.hpp"

namespace glidepath::report {
namespace {

using AtFactory = cycle::HaStatus::AtFactory;

PeerRole peer_role_at(const AtFactory& at, const config::Ha& ha, Instant now) {
  if (!at.is_watching) return PeerRole::unknown;
  if (!at.peer) return PeerRole::absent;
  const auto role = at.peer->heartbeat.role;
  if (role == Heartbeat::Role::stopped) return PeerRole::stopped;
  // It counts as dead only later, but by now its tenure has ended.
  const auto tenure = config::Ha::tenure(at.peer->patience(ha));
  if (!at.peer->runs() || now - at.peer->changed_at >= tenure) return PeerRole::silent;
  return role == Heartbeat::Role::leader ? PeerRole::leader : PeerRole::follower;
}

LeadAtFactory lead_at(const std::string& collector, const AtFactory& at, const config::Ha& ha, Instant now) {
  const auto peer = peer_role_at(at, ha, now);
  const auto beat = at.peer.transform([](const safety::Rival& run) { return run.heartbeat.beat; });
  if (at.leads) return {collector, Leader::self, peer, beat};
  if (peer == PeerRole::leader) return {collector, Leader::peer, peer, beat};
  if (peer == PeerRole::unknown) return {collector, Leader::unknown, peer, beat};
  const auto wait = std::chrono::ceil<Seconds>(at.vacant_at - now);
  return {collector, Leader::nobody, peer, beat, std::max<Count>(wait.count(), 0)};
}

std::string why_nobody_leads(const HaReport& ha, const LeadAtFactory& at) {
  if (at.leader == Leader::unknown) return "our heartbeat is not proven, so the other's is unknown";
  const Seconds wait{at.wait_seconds.value_or(0)};
  if (wait == Seconds{0}) return "an election is under way";
  const bool is_for_peer = at.peer_role == PeerRole::absent || at.peer_role == PeerRole::silent;
  return fmt::format("{}, so this instance waits {} more",
                     is_for_peer ? ha.peer + " is not seen to run" : "an earlier run may still lead",
                     format_duration(wait));
}

std::string who_leads(const HaReport& ha) {
  const auto all = std::ssize(ha.factories);
  const auto where = [&](Count led) {
    return led == all ? "" : fmt::format(" at {} of {} Factories", led, all);
  };
  if (const auto led = ha.led_by(Leader::self); led > 0)
    return fmt::format("This instance, {}, leads{}", ha.instance, where(led));
  if (const auto led = ha.led_by(Leader::peer); led > 0)
    return fmt::format("This instance, {}, follows: {} leads{}", ha.instance, ha.peer, where(led));
  if (ha.factories.empty()) return "No instance leads, since there is no Factory";
  return "No instance is known to lead: " +
         why_nobody_leads(ha, std::ranges::min(ha.factories, {}, &LeadAtFactory::leader));
}

/// The heartbeats show only that the collector takes both instances for one. The Factory may refuse that one.
std::vector<safety::Obstacle> refusals(const Snapshot& snapshot) {
  std::vector<safety::Obstacle> found;
  for (const auto& [collector, ads] : snapshot.factories) {
    const auto is_acknowledged = [](const ClientStatus& each) { return each.pilots || each.unreadable; };
    const auto clients = ads->clients | std::views::values;
    if (std::ranges::none_of(clients, &ClientStatus::published_requests) ||
        std::ranges::any_of(clients, is_acknowledged))
      continue;
    found.push_back({safety::Obstacle::Kind::not_accepted,
                     fmt::format("Factory {} has acknowledged no request of either instance", collector),
                     "a Factory takes about five minutes; after that, see `glidepath check` on the leader"});
  }
  return found;
}

Takeover takeover_in(const cycle::HaStatus& ha, const HaReport& report, const cycle::CycleInput* input) {
  auto obstacles = ha.obstacles;
  const auto silent = std::ranges::find(report.factories, PeerRole::silent, &LeadAtFactory::peer_role);
  if (obstacles.empty() && ha.heir == report.peer && silent != report.factories.end())
    obstacles.push_back(safety::no_heartbeat(report.peer, silent->factory));
  if (obstacles.empty() && input != nullptr) obstacles = refusals(input->snapshot);
  const bool possible = obstacles.empty();
  return {ha.heir, possible, fmt::format("{} could {}take over now", ha.heir, possible ? "" : "not "),
          std::move(obstacles)};
}

std::string drains_or_ignored(Count count) {
  return counted(count, "drain or ignored source", "drains or ignored sources");
}

std::vector<UnsharedOrders> unshared_orders(const cycle::HaStatus& ha, const HaReport& report) {
  using enum UnsharedOrders::Holder;
  const auto ours = ha.factories.empty() ? 0 : ha.factories.begin()->second.own.orders_to_remove;
  // Not by its latest heartbeat, since a former leader drops its drains.
  const auto theirs = ha.last_leading_peer ? ha.last_leading_peer->orders_to_remove : 0;
  std::vector<UnsharedOrders> orders;
  if (ours > 0) {
    orders.push_back(
        {self, ours,
         fmt::format("{} will not get this instance's {}: such an order applies only while {} leads",
                     report.peer, drains_or_ignored(ours), report.instance)});
  }
  if (theirs > 0 && (!ha.leads || report.peer_role == PeerRole::leader)) {
    orders.push_back({leader, theirs,
                      fmt::format("{} has {}, which a takeover does not carry over", report.peer,
                                  drains_or_ignored(theirs))});
  } else if (theirs > 0) {
    orders.push_back({former_leader, theirs,
                      fmt::format("{} had {} when it led, which the takeover did not carry over; give again "
                                  "here any that is still wanted",
                                  report.peer, drains_or_ignored(theirs))});
  }
  return orders;
}

}  // namespace

Count HaReport::led_by(Leader leader) const {
  return std::ranges::count(factories, leader, &LeadAtFactory::leader);
}

std::string HaReport::who_leads_at(const LeadAtFactory& at) const {
  if (at.leader == Leader::self || at.leader == Leader::peer)
    return fmt::format("{} leads at Factory {}", at.leader == Leader::self ? instance : peer, at.factory);
  return fmt::format("no instance is known to lead at Factory {}: {}", at.factory,
                     why_nobody_leads(*this, at));
}

std::optional<HaReport> ha_report(const cycle::Status& status) {
  const auto& ha = status.config->ha;
  const auto is_heartbeat = [](const SourceId& source) { return source.kind == SourceId::Kind::heartbeat; };
  if (!ha || !status.ha || std::ranges::none_of(status.sources | std::views::keys, is_heartbeat))
    return std::nullopt;
  HaReport report{.instance = ha->instance,
                  .peer = ha->peer(),
                  .peer_role = PeerRole::unknown,
                  .takeover_after_seconds = ha->takeover_after.count(),
                  .takeover = {},
                  .factories = {}};
  for (const auto& [collector, at] : status.ha->factories) {
    const auto& lead = report.factories.emplace_back(lead_at(collector, at, *ha, status.now.instant));
    report.peer_role = std::min(report.peer_role, lead.peer_role);
  }
  report.takeover = takeover_in(*status.ha, report, status.input.get());
  report.summary = who_leads(report);
  report.unshared_orders = unshared_orders(*status.ha, report);
  return report;
}

}  // namespace glidepath::report
