#include "safety/election.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::safety {
namespace {

using Life = Rival::Life;

bool says(const Rival& rival, Heartbeat::Role role) {
  return rival.life != Life::dead && rival.heartbeat.role == role;
}

bool is_preferred(const Heartbeat& one, const Heartbeat& other) {
  return std::tie(one.preference, one.writer) < std::tie(other.preference, other.writer);
}

}  // namespace

bool Election::any_rival(const auto& predicate) const {
  return std::ranges::any_of(rivals_ | std::views::values, predicate);
}

void Election::on_beat(const Heartbeat& sent, Now began, OtherHeartbeats others, const config::Ha& ha,
                       Now now) {
  expire(now);
  // We may have been frozen, and missed a restart of the collector.
  if (!watched_since_ || now.instant - last_reply_ > ha.tenure()) watched_since_ = now.instant;
  last_reply_ = now.instant;
  update_rivals(std::move(others), began.instant, ha, now.instant);

  const bool another_leads = any_rival([](const Rival& each) { return says(each, Role::leader); });
  const bool vacant = is_vacant(ha, began.instant);
  vacant_since_ = vacant && !leads() ? std::optional(vacant_since_.value_or(now.instant)) : std::nullopt;
  has_seen_a_leader_ |= another_leads;
  has_resigned_ &= !another_leads;
  const Tenure earned{term_of(tenure_).value_or(now.instant), began, ha.tenure()};

  if (leads() && another_leads) {
    tenure_.reset();
    role_ = Role::candidate;
  } else if (leads()) {
    tenure_ = earned;
  } else if (role_ == Role::candidate && is_outclaimed(sent)) {
    role_ = Role::follower;
  } else if (role_ == Role::candidate && sent.role != Role::follower && vacant && earned.holds_at(now)) {
    role_ = Role::leader;
    tenure_ = earned;
    has_resigned_ = false;
  } else if (role_ == Role::follower && vacant_since_ &&
             now.instant - *vacant_since_ >= head_start_of_rivals(sent, ha)) {
    role_ = Role::candidate;
  }
}

// Our writes may still arrive, and a claim that we cannot prove would then keep the peer from leading for
// ever. It outlasts the tenure as our silence would, so that our tools have ended before the peer begins.
void Election::on_failed_beat(const config::Ha& ha, Instant now) {
  watched_since_.reset();
  if (role_ == Role::candidate && now - last_reply_ >= ha.takeover_after) role_ = Role::follower;
}

void Election::update_rivals(OtherHeartbeats others, Instant began, const config::Ha& ha, Instant now) {
  auto before = std::exchange(rivals_, {});
  const auto keep = [&](Rival rival, bool has_changed) {
    if (has_changed) rival.changed_at = now;
    if (began - std::max(rival.changed_at, watched_since_.value_or(now)) >= rival.patience(ha))
      rival.life = Life::dead;
    if (rival.is_present || rival.life != Life::dead)
      rivals_.emplace(Writer(rival.heartbeat.writer), std::move(rival));
  };
  for (auto& heartbeat : others.genuine) {
    if (heartbeat.writer.instance() == ha.peer()) peer_last_present_ = now;
    const auto known = before.extract(heartbeat.writer);
    const bool has_changed = !known || known.mapped().heartbeat.beat != heartbeat.beat;
    const auto life = !known ? Life::unknown : has_changed ? Life::alive : known.mapped().life;
    keep({std::move(heartbeat), life, known ? known.mapped().changed_at : now}, has_changed);
  }
  // A stranger who keeps overwriting an ad may be hiding a leader that lives.
  for (auto& [writer, rival] : before) {
    const auto found = others.forged.find(writer);
    const auto forgery = found == others.forged.end() ? std::nullopt : std::optional(found->second);
    const bool has_changed = std::exchange(rival.is_present, false) || rival.forgery != forgery;
    rival.forgery = forgery;
    keep(std::move(rival), has_changed);
  }
}

// A collector that restarts forgets all ads, so an ad that is missing is no proof until it has stayed so.
bool Election::is_vacant(const config::Ha& ha, Instant began) const {
  const auto may_claim = [](const Rival& each) {
    return !each.is_present || says(each, Role::leader) || says(each, Role::candidate);
  };
  const auto peer_absent_for = began - std::max(peer_last_present_, watched_since_.value_or(began));
  return !any_rival(may_claim) &&
         (latest_run_of(ha.peer()) != nullptr || peer_absent_for >= ha.takeover_after);
}

Instant Election::vacant_at(const config::Ha& ha) const {
  const auto watched = watched_since_.value_or(last_reply_);
  auto end = latest_run_of(ha.peer()) == nullptr ? std::max(peer_last_present_, watched) + ha.takeover_after
                                                 : watched;
  for (const auto& rival : rivals_ | std::views::values) {
    if (!rival.is_present || says(rival, Role::leader) || (says(rival, Role::candidate) && !rival.runs()))
      end = std::max(end, std::max(rival.changed_at, watched) + rival.patience(ha));
  }
  return end;
}

bool Election::is_outclaimed(const Heartbeat& sent) const {
  return any_rival([&](const Rival& each) {
    return says(each, Role::leader) || (says(each, Role::candidate) && is_preferred(each.heartbeat, sent));
  });
}

// Preference counts only at a common start. Later it would delay a takeover, or undo a handover.
Duration Election::head_start_of_rivals(const Heartbeat& sent, const config::Ha& ha) const {
  // Twice, since the rival may itself be giving us a head start.
  if (has_resigned_ && any_rival(&Rival::may_run)) return 2 * ha.takeover_after;
  const bool defers =
      sent.leads == 0 && any_rival([&](const Rival& each) {
        return each.may_run() &&
               (each.heartbeat.leads > 0 || (!has_seen_a_leader_ && is_preferred(each.heartbeat, sent)));
      });
  return defers ? ha.takeover_after : Duration::zero();
}

void Election::expire(Now now) {
  if (!tenure_ || tenure_->holds_at(now)) return;
  tenure_.reset();
  role_ = Role::candidate;
}

void Election::resign() {
  if (role_ == Role::candidate) role_ = Role::follower;
  tenure_.reset();
  has_resigned_ = true;
}

void Election::stepped_down() {
  if (!is_resigning()) return;
  role_ = Role::follower;
  vacant_since_.reset();
}

const Rival* Election::latest_run_of(const std::string& instance) const {
  const auto standing = [](const Rival& each) {
    return std::tuple(each.runs(), each.may_run(), each.changed_at);
  };
  const Rival* latest = nullptr;
  for (const auto& [writer, rival] : rivals_) {
    if (writer.instance() == instance && (latest == nullptr || standing(rival) > standing(*latest)))
      latest = &rival;
  }
  return latest;
}

}  // namespace glidepath::safety
