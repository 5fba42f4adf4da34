#include "cycle/peer_watch.hpp"

#include <algorithm>

namespace glidepath::cycle {

const PeerWatch::Watched* PeerWatch::watched(const std::string& collector, const config::Ha& ha,
                                             Instant now) const {
  const auto found = collectors_.find(collector);
  return found != collectors_.end() && now - found->second.latest <= ha.tenure() ? &found->second : nullptr;
}

bool PeerWatch::on_beat(const std::string& collector, const safety::Election& election, const config::Ha& ha,
                        Instant now) {
  const auto* const before = watched(collector, ha, now);
  Watched seen{.since = before != nullptr ? before->since : now,
               .latest = now,
               .led_since = term_of(election.tenure())};
  for (const auto& [writer, rival] : election.rivals()) {
    peer_heard_at_ = std::max(peer_heard_at_, rival.changed_at);
    if (!rival.may_run()) continue;
    seen.peer_claims |= rival.heartbeat.role != Heartbeat::Role::follower;
    if (!rival.runs() || writer.instance() != ha.peer()) continue;
    seen.peer_leads |= rival.heartbeat.role == Heartbeat::Role::leader;
    seen.peer_total = std::max(seen.peer_total.value_or(0), rival.heartbeat.leads);
  }
  collectors_.insert_or_assign(collector, seen);
  return before != nullptr;
}

PeerView PeerWatch::view(const config::Config& config, const std::set<std::string>& followed,
                         Instant now) const {
  const auto& ha = config.ha.value();
  std::optional<Count> leads_said;
  Count leads_seen = 0;
  bool is_settled = true;  // Of two that begin to lead at once, each hears of the other only later.
  for (const auto& factory : config.factories) {
    const auto* const seen = watched(factory.collector, ha, now);
    if (seen == nullptr) continue;
    leads_said = std::max(leads_said, seen->peer_total);
    leads_seen += seen->peer_leads ? 1 : 0;
    is_settled &= !seen->led_since || now - *seen->led_since >= ha.takeover_after;
  }
  const bool leads_nowhere_unseen = leads_said && *leads_said <= leads_seen;

  PeerView view{.peer_runs = leads_said.has_value()};
  for (const auto& factory : config.factories) {
    const auto* const seen = watched(factory.collector, ha, now);
    // A collector that has just restarted may lack the heartbeat of a leader.
    const bool is_vacant = seen == nullptr
                               ? leads_nowhere_unseen
                               : !seen->peer_claims && !seen->led_since &&
                                     (leads_nowhere_unseen || now - seen->since >= ha.takeover_after);
    const bool is_ours = !followed.contains(factory.collector);
    view.factories[factory.collector] = {
        .is_ours = is_ours,
        .is_watched = seen != nullptr || leads_nowhere_unseen,
        .is_contested = !is_ours && !(is_vacant && is_settled),
        .silence = seen != nullptr ? seen->latest - std::max(seen->since, peer_heard_at_) : Duration{}};
  }
  return view;
}

}  // namespace glidepath::cycle
