#include "actors/leading.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"

namespace glidepath::actors {
namespace {

using Role = Heartbeat::Role;

SourceId heart_of(const std::string& collector) { return {SourceId::Kind::heartbeat, collector}; }

}  // namespace

const safety::Election& Leading::election_at(const std::string& collector) const {
  return supervision_.controller.leadership().at(collector);
}

bool Leading::follow_elections() {
  if (!supervision_.has_peer()) return false;
  auto& controller = supervision_.controller;
  controller.review_lead(supervision_.now());
  for (const auto& collector : std::ranges::to<std::vector>(lanes_ | std::views::keys)) {
    if (controller.sources().contains(heart_of(collector))) continue;
    lanes_.erase(collector);
    writes_.set_tenure(collector, std::nullopt);
    supervision_.children.stop(heart_of(collector));
  }

  bool has_gained = false;
  for (const auto& factory : supervision_.config().factories)
    has_gained |= follow_election(factory.collector);
  return has_gained;
}

bool Leading::follow_election(const std::string& collector) {
  auto& lane = lanes_[collector];
  const auto tenure = election_at(collector).tenure();
  const auto before = writes_.tenure_at(collector);
  if (tenure != before) writes_.set_tenure(collector, tenure);
  if (tenure != before && tenure) supervision_.after(tenure->ends() - supervision_.now().instant, Advance{});

  // A leader that ends takes back its own removals, and a new one those of the last.
  const bool is_new_term = term_of(tenure) != term_of(before);
  if (election_at(collector).is_resigning() && !std::exchange(lane.is_stepping_down, true)) {
    writes_.revoke(collector, [this, collector] {
      lanes_[collector].is_stepping_down = false;
      supervision_.controller.leadership().stepped_down(collector);
    });
  } else if (is_new_term) {
    writes_.revoke(collector);
  }
  return is_new_term && tenure;
}

void Leading::beat_where_due() {
  if (!supervision_.has_peer()) return;
  const auto now = supervision_.now();
  const auto& ha = supervision_.config().ha.value();
  for (auto& [collector, lane] : lanes_) {
    if (lane.is_beating || (now.instant < lane.due && lane.written == election_at(collector).role()))
      continue;
    auto own = supervision_.controller.next_beat(collector, now);
    lane.written = own.role;
    lane.due = now.instant + ha.between_beats();
    lane.is_beating = true;
    supervision_.after(ha.between_beats(), Advance{});
    beat(collector, std::move(own), ha.beat_timeout(), [this, collector] {
      if (const auto found = lanes_.find(collector); found != lanes_.end()) found->second.is_beating = false;
    });
  }
}

void Leading::beat(const std::string& collector, Heartbeat own, Duration timeout,
                   std::function<void()> then) {
  publish::Beat what{own};
  for (const auto& [writer, rival] : election_at(collector).rivals()) {
    const bool claimed = rival.heartbeat.role == Role::leader || rival.heartbeat.role == Role::candidate;
    const bool is_dead = rival.life == safety::Rival::Life::dead;
    if (!is_dead) what.expected.push_back(writer);
    if (is_dead && claimed && own.role == Role::leader) what.dead.push_back(writer);
  }
  supervision_.children.start(heart_of(collector));
  supervision_.children.ask<HeartActor, OtherHeartbeats>(
      heart_of(collector), Beat{{}, supervision_.controller.config(), std::move(what), timeout}, timeout,
      [this, collector, own = std::move(own), began = supervision_.now(),
       then = std::move(then)](SourceResult<OtherHeartbeats> others) {
        // The last beat of a stop cancels the one that is under way.
        if (writes_.is_stopping() && own.role != Role::stopped) return;
        supervision_.controller.record_beat(collector, own, began, std::move(others), supervision_.now());
        then();
      });
}

bool Leading::may_have_successor(const std::string& collector) const {
  return lanes_.at(collector).has_second_writer ||
         std::ranges::any_of(election_at(collector).rivals() | std::views::values, &safety::Rival::may_run);
}

void Leading::leave() {
  for (auto& [collector, lane] : lanes_)
    lane.has_second_writer = supervision_.controller.has_second_writer_at(collector);
  const bool is_the_last =
      std::ranges::none_of(lanes_ | std::views::keys, std::bind_front(&Leading::may_have_successor, this));
  writes_.begin_stop(is_the_last && supervision_.controller.leadership().leads() > 0);
  supervision_.controller.resign(supervision_.now());
  for (const auto& collector : lanes_ | std::views::keys) {
    writes_.set_tenure(collector, std::nullopt);
    writes_.withdraw(collector, {}, [this, collector] {
      auto last = supervision_.controller.next_beat(collector, supervision_.now());
      last.role = Role::stopped;
      beat(collector, std::move(last), writes_.time_left_to_stop(),
           [this, collector] { withdraw_unless_succeeded(collector); });
    });
  }
}

// Of two that stop at once, at least one reads that the other has stopped.
void Leading::withdraw_unless_succeeded(const std::string& collector) {
  if (may_have_successor(collector))
    return log::info("leaving the requests at Factory {} to the other instance", collector);
  std::vector marks{supervision_.controller.writer().home()};
  // Without a reply just now, a run that we take for dead may be leading again.
  if (const auto& election = election_at(collector); election.is_watching()) {
    for (const auto& writer : election.rivals() | std::views::keys) marks.push_back(writer.mark);
  }
  writes_.withdraw(collector, std::move(marks));
}

}  // namespace glidepath::actors
