#include "cycle/read_schedule.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::cycle {
namespace {

constexpr Count jobs_of_a_long_queue = 10'000;

/// Short tries are used once this many schedds are due for each place.
constexpr std::size_t crowd_for_short_tries = 3;
constexpr Seconds shortest_try{5};

}  // namespace

std::vector<SourceId> ReadSchedule::begin_cycle(Instant now, Duration interval, Duration query_timeout) {
  cycle_began_ = now;
  interval_ = interval;
  query_timeout_ = query_timeout;
  asked_to_be_called_again_ = false;
  for (auto& read : running_ | std::views::values) read.is_awaited = false;
  std::vector<SourceId> overdue;
  for (auto& [source, history] : history_) {
    history.asked_this_cycle = false;
    if (history.missed_short_try && now - *history.missed_short_try >= query_timeout) {
      history.missed_short_try.reset();
      overdue.push_back(source);
    }
  }
  return overdue;
}

std::optional<ReadSchedule::LastRead> ReadSchedule::if_due(const SourceId& source) const {
  const auto history = history_.find(source);
  if (running_.contains(source) || (history != history_.end() && history->second.asked_this_cycle))
    return std::nullopt;
  const auto last = lookup_(source);
  // A failing source is retried in the cycle during which its backoff ends, and not in the one after.
  return last && last->retry_at < cycle_began_ + interval_ ? last : std::nullopt;
}

ReadSchedule::Lane ReadSchedule::lane_of(const SourceId& source, const LastRead& last) const {
  if (source.kind != SourceId::Kind::schedd) return Lane::collector;
  if (last.timed_out || history_.at(source).missed_short_try) return Lane::slow;
  return last.jobs >= jobs_of_a_long_queue && !last.failed ? Lane::long_queue : Lane::prompt;
}

void ReadSchedule::enqueue_if_due(const SourceId& source) {
  const auto last = if_due(source);
  if (!last) return;
  const auto& history = history_[source];
  waiting_[lane_of(source, *last)].emplace(!last->healthy, !history.missed_short_try, history.last_asked,
                                           source);
}

std::size_t ReadSchedule::running_in(Lane lane) const {
  return std::ranges::count(running_ | std::views::values, lane, &Running::lane);
}

/// The limit on long queues lapses a third of the way through the cycle, in case those being read hang.
bool ReadSchedule::long_read_may_start(Instant now, Due& due) {
  const auto lapses_in = cycle_began_ + interval_ / 3 - now;
  if (running_in(Lane::long_queue) < capacity_.long_queues || lapses_in <= Duration::zero()) return true;
  if (!std::exchange(asked_to_be_called_again_, true)) due.ask_again_in = lapses_in;
  return false;
}

ReadSchedule::Due ReadSchedule::take_due(Instant now) {
  using enum Lane;
  Due due;
  while (!waiting_[collector].empty()) start_first_of(collector, false, now, due);

  const auto places = capacity_.schedds;
  const auto being_read = [&] { return running_.size() - running_in(collector); };
  const auto can_start = [&](Lane lane) { return !waiting_[lane].empty() && being_read() < places; };
  const auto waiting = waiting_[prompt].size() + waiting_[long_queue].size() + waiting_[slow].size();
  const auto schedds_due = capacity_.has_later_cycles ? being_read() + waiting : 0;
  const bool short_tries = schedds_due > crowd_for_short_tries * places;

  // One slow schedd goes first, or it would never be read while prompt ones fill every place.
  while (can_start(slow) && running_in(slow) == 0) start_first_of(slow, false, now, due);
  while (can_start(long_queue) && long_read_may_start(now, due))
    start_first_of(long_queue, short_tries, now, due);
  while (can_start(prompt)) start_first_of(prompt, short_tries, now, due);
  // While places are scarce, slow schedds get at most half of them.
  while (can_start(slow) && (schedds_due <= places || 2 * running_in(slow) < places))
    start_first_of(slow, false, now, due);
  return due;
}

void ReadSchedule::start_first_of(Lane lane, bool short_try, Instant now, Due& due) {
  auto& queue = waiting_[lane];
  const auto source = std::get<SourceId>(queue.extract(queue.begin()).value());
  const auto last = if_due(source);
  if (!last) return;  // Its actor or its address has gone meanwhile.
  auto& history = history_[source];
  const auto timeout = short_try
                           ? std::min(query_timeout_, std::max<Duration>(shortest_try, 4 * history.last_took))
                           : query_timeout_;
  running_[source] = {++last_id_, lane_of(source, *last), timeout < query_timeout_,
                      !last->timed_out && !history.missed_short_try};
  history.asked_this_cycle = true;
  history.last_asked = now;
  due.reads.push_back({source, timeout, last_id_});
}

std::optional<Instant> ReadSchedule::end_read(const Read& read, Outcome outcome, Instant now) {
  const auto running = running_.find(read.source);
  if (running == running_.end() || running->second.id != read.id) return std::nullopt;
  auto& history = history_.at(read.source);
  const bool missed_short_try = running->second.is_short_try && outcome == Outcome::timed_out;
  running_.erase(running);
  if (missed_short_try) {
    history.missed_short_try = history.last_asked;
    history.asked_this_cycle = false;
    return std::nullopt;
  }
  history.missed_short_try.reset();
  if (outcome == Outcome::answered) history.last_took = now - history.last_asked;
  return history.last_asked;
}

bool ReadSchedule::awaits_answers() const {
  const auto waits_in = [&](Lane lane) { return waiting_.contains(lane) && !waiting_.at(lane).empty(); };
  return waits_in(Lane::prompt) || waits_in(Lane::long_queue) ||
         std::ranges::any_of(running_ | std::views::values, &Running::is_awaited);
}

void ReadSchedule::forget(const SourceId& source) {
  history_.erase(source);
  running_.erase(source);
}

void ReadSchedule::forget_all() {
  history_.clear();
  running_.clear();
  waiting_.clear();
}

}  // namespace glidepath::cycle
