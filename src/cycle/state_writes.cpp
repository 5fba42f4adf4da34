#include "cycle/state_writes.hpp"

namespace glidepath::cycle {
namespace {

void answer(StateWrites::Change& change, Result<std::string> result) {
  if (const auto reply = std::exchange(change.reply, nullptr)) reply(std::move(result));
}

void refuse(StateWrites::Change& change) {
  answer(change, fail("a write to state_dir has stalled, so this could not be kept; see `glidepath status`"));
}

void copy_orders(const State& from, State& to) {
  to.orders = from.orders;
  to.downtimes_seen = from.downtimes_seen;
  to.origin_of_downtimes = from.origin_of_downtimes;
  to.ignored_until = from.ignored_until;
  to.stated_spent = from.stated_spent;
}

}  // namespace

void StateWrites::add(Change change) {
  if (overdue_) return refuse(change);
  waiting_.push_back(std::move(change));
}

std::optional<State> StateWrites::begin(const State& current) {
  if (writing_ || (!requested_ && waiting_.empty())) return std::nullopt;
  auto next = current;
  for (auto& change : std::exchange(waiting_, {})) {
    if (auto message = change.make(next)) {
      written_.emplace_back(std::move(change), *std::move(message));
    } else {
      answer(change, message);
    }
  }
  if (!std::exchange(requested_, false) && written_.empty()) return std::nullopt;
  copy_orders(next, writing_.emplace());
  return next;
}

void StateWrites::end(const SourceResult<>& outcome, State& current) {
  if (outcome) copy_orders(*writing_, current);
  writing_.reset();
  overdue_ = false;
  for (auto& [change, message] : std::exchange(written_, {})) {
    if (outcome && change.on_stored) change.on_stored(message);
    answer(change, outcome ? Result<std::string>(message) : std::unexpected(outcome.error().detail));
  }
}

void StateWrites::overdue() {
  overdue_ = true;
  for (auto& change : std::exchange(waiting_, {})) refuse(change);
  for (auto& each : written_) {
    answer(each.first, fail("the write to state_dir has stalled. This takes effect if that write ends; see "
                            "`glidepath status`"));
  }
}

}  // namespace glidepath::cycle
