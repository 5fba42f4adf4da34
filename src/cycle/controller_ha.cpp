/// The controller's part in `ha` and in rule R14.
#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "cycle/controller.hpp"

namespace glidepath::cycle {
namespace {

std::string signature_of(const Manifest& manifest) {
  std::string text;
  for (const auto& [group, web] : manifest)
    text += fmt::format("{} {} {} {} {}\n", group, web.url, web.group_url, web.descript_sign,
                        web.group_descript_sign);
  return fmt::format("{:016x}", stable_hash(text));
}

}  // namespace

Heartbeat Controller::describe_self(const std::string& collector, Now now) const {
  const auto published = publish_results_.find(collector);
  return {.writer = writer_,
          .blindness = blindness(now),
          .credential_ids = published == publish_results_.end() ? "" : published->second->credential_ids,
          .stage_signature = setup_.manifest ? signature_of(*setup_.manifest) : "",
          .stage = stage_share_,
          .lacks_balance = lacks_balance(),
          .orders_to_remove = std::ssize(state_.orders.drains) + std::ssize(state_.ignored_until),
          .notes = carry_over_.notes()};
}

bool Controller::lacks_balance() const {
  if (!decided_)
    return std::ranges::any_of(config()->tiers, [](const auto& tier) { return tier.budget.has_value(); });
  return std::ranges::any_of(
      decided_->tiers, [](const TierStanding& tier) { return tier.budget && tier.budget->is_faulty(); });
}

std::optional<Bookkeeper::Peer> Controller::peer_for_ledger(const std::set<std::string>& followed, Now now) {
  if (!leadership_ || mode_ != Mode::serve) return std::nullopt;
  return Bookkeeper::Peer{carry_over_.ledger(), carry_over_.watch().view(*config(), followed, now.instant)};
}

void Controller::take_notes(const std::string& collector, Now now) {
  const auto& election = leadership_.value().at(collector);
  carry_over_.on_beat(collector, election, *config(), now);
  if (!state_loaded_) return;
  if (carry_over_.take_schedds(state_.known_schedds, *config())) expect_sources();
  if (auto change = carry_over_.change_of_downtimes(state_, *config(), now)) writes_.add(*std::move(change));
  if (!state_.orders.drains.empty() && carry_over_.peer_has_led(election, config()->ha.value()))
    drop_drains();
}

// At once, since a drain must not outlive a write that fails, and again in whatever is stored next.
void Controller::drop_drains() {
  for (const auto& drain : std::exchange(state_.orders.drains, {})) {
    log::warning("the drain of {} is dropped: {} has led since it was ordered", describe(drain.scope),
                 config()->ha.value().peer());
    writes_.add({.make = [scope = drain.scope](State& state) {
      std::erase_if(state.orders.drains, [&](const Drain& each) { return each.scope == scope; });
      return std::string();
    }});
  }
  must_revoke_ = revoked_ = true;
}

// A follower cannot know whether its publishes would fail. If ours counted, two instances whose publishes
// both fail would pass the lead to and fro.
std::optional<Blindness> Controller::blindness(Now now) const {
  if (!decided_ ||
      now.instant - input_->now.instant > 3 * (config()->interval + config()->safety.query_timeout))
    return std::nullopt;
  Blindness blindness;
  for (const auto& [group, plan, entries] : decided_->groups) {
    const auto is_skipped = [&](const EntryDecision& entry) {
      const auto published = publish_results_.find(entry.id().collector);
      return published != publish_results_.end() &&
             published->second->skipped.contains({group->name, entry.id()});
    };
    if (plan->visibility == Visibility::blind ||
        (!entries.empty() && std::ranges::all_of(entries, is_skipped)))
      ++blindness.groups;
  }
  blindness.factories = std::ranges::count_if(config()->factories, [&](const config::Factory& each) {
    return failure_of({SourceId::Kind::factory, each.collector}) != nullptr ||
           failure_of({SourceId::Kind::heartbeat, each.collector}) != nullptr;
  });
  blindness.schedds = std::ranges::count_if(sources(), [](const auto& each) {
    return each.first.kind == SourceId::Kind::schedd && each.second.failure() != nullptr;
  });
  return blindness;
}

Leadership::Describe Controller::self_at(Now now) const {
  return [this, now](const std::string& collector) { return describe_self(collector, now); };
}

Heartbeat Controller::next_beat(const std::string& collector, Now now) {
  review_lead(now);
  if (state_loaded_) carry_over_.write_notes(state_, bookkeeper_.ledger(), followed(), *config(), now);
  return leadership_.value().next_beat(collector, describe_self(collector, now));
}

void Controller::record_beat(const std::string& collector, const Heartbeat& sent, Now began,
                             SourceResult<OtherHeartbeats> others, Now now) {
  const SourceId source{SourceId::Kind::heartbeat, collector};
  if (!leadership_ || !sources().contains(source)) return;
  review_lead(now);
  if (!others) {
    leadership_->on_failed_beat(collector, now.instant);
    return record_failure(source, others.error(), now);
  }
  const bool led = leadership_->at(collector).leads();
  leadership_->on_beat(collector, sent, began, *std::move(others), now);
  if (!led && leadership_->at(collector).leads()) {
    health_.retry_now({SourceId::Kind::factory, collector});
    sole_since_.reset();
    if (gate_.unsettle()) must_revoke_ = revoked_ = true;  // Even if that Factory is ignored.
  }
  take_notes(collector, now);
  record(source, began.instant, {}, now);
}

void Controller::review_lead(Now now) {
  if (leadership_ && leadership_->expire(now)) review_gate(now);
}

void Controller::resign(Now now) {
  if (leadership_) leadership_->resign();
  review_gate(now);
}

Result<std::string> Controller::hand_over(Now now) {
  if (!leadership_) return fail("this service has no `ha`, so there is no other instance");
  review_lead(now);
  auto outcome = leadership_->hand_over(self_at(now));
  review_gate(now);
  return outcome;
}

// What the last leader asked for shows only in a read that began after it had ended.
std::set<std::string> Controller::followed() const {
  std::set<std::string> followed;
  if (!leadership_ || mode_ != Mode::serve) return followed;
  for (const auto& factory : config()->factories) {
    const auto& tenure = leadership_->at(factory.collector).tenure();
    const auto* const read = sources().at({SourceId::Kind::factory, factory.collector}).proof();
    if (!tenure || (read != nullptr && read->asked < tenure->since)) followed.insert(factory.collector);
  }
  return followed;
}

bool Controller::is_unsettled_leader(Now now) const {
  return leadership_ && mode_ == Mode::serve &&
         now.instant - sole_since_.value_or(now.instant) < config()->safety.settle;
}

std::vector<Reason> Controller::doubts_of_sole_lead(Now now) {
  // A second writer shows once in each of its cycles.
  second_writers_.expire(now.instant - 3 * config()->interval);
  if (!leadership_ || mode_ != Mode::serve) return second_writers_.reasons();

  leadership_->expire(now);
  std::vector<Reason> doubts;
  for (const auto& factory : config()->factories) {
    const auto& collector = factory.collector;
    const auto& heartbeat = sources().at({SourceId::Kind::heartbeat, collector});
    const bool leads = leadership_->at(collector).leads();
    if (!leads) second_writers_.forget(collector);
    if (heartbeat.ignored && !heartbeat.healthy()) continue;
    std::ranges::move(leadership_->doubts_at(collector), std::back_inserter(doubts));
    if (leads && !heartbeat.ignored && !second_writers_.has_published(collector))
      doubts.push_back({Reason::Kind::not_sole_leader, "factory " + collector,
                        "the requests there are not yet ours", "wait"});
  }
  std::ranges::move(second_writers_.reasons(), std::back_inserter(doubts));
  return doubts;
}

}  // namespace glidepath::cycle
