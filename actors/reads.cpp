#include "actors/reads.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::actors {
namespace {

using Kind = SourceId::Kind;

constexpr Seconds shortest_try{5};
constexpr std::size_t rounds_without_hurry = 3;
constexpr Count jobs_of_a_long_queue = 10'000;

bool timed_out(const Failure* failure) {
  return failure != nullptr && failure->kind == Failure::Kind::timeout;
}

}  // namespace

void Reads::begin_cycle() {
  const auto now = supervision_.now();
  cycle_began_ = now.instant;
  end_of_turns_is_timed_ = false;
  awaited_.clear();
  for (auto& [id, source] : sources_) {
    source.asked_this_cycle = false;
    // Its previous answer must not stand for longer just because it waits for a place.
    if (!source.cut_short || now.instant - *source.cut_short < supervision_.config().safety.query_timeout)
      continue;
    source.cut_short.reset();
    supervision_.controller.record_failure(
        id,
        {Failure::Kind::timeout,
         "it did not answer promptly, and waits for a longer try behind other slow schedds",
         "see whether it is stopped or overloaded"},
        now);
  }
  find_due();
}

void Reads::forget(const SourceId& source) {
  sources_.erase(source);
  for (auto* some : {&schedds_being_read_, &long_being_read_, &slow_being_read_, &awaited_})
    some->erase(source);
  supervision_.timing.answers.erase(source);
}

void Reads::forget_all() {
  sources_.clear();
  for (auto* some : {&due_collectors_, &schedds_being_read_, &long_being_read_, &slow_being_read_, &awaited_})
    some->clear();
  for (auto* queue : {&prompt_queue_, &long_queue_, &slow_queue_}) queue->clear();
}

bool Reads::is_due(const SourceId& source) const {
  const auto status = supervision_.controller.sources().find(source);
  if (status == supervision_.controller.sources().end()) return false;
  const auto known = sources_.find(source);
  if (known != sources_.end() && (known->second.reading || known->second.asked_this_cycle)) return false;
  const bool readable =
      source.kind == Kind::pool || source.kind == Kind::factory ||
      (source.kind == Kind::schedd && supervision_.controller.address_of(source.name) != nullptr);
  // At the last tick before its backoff ends, so that waiting for a tick cannot stretch it.
  return readable && supervision_.children.is_running(source) &&
         status->second.retry_at < cycle_began_ + supervision_.config().interval;
}

bool Reads::is_slow(const SourceId& source) const {
  return sources_.at(source).cut_short || timed_out(supervision_.controller.sources().at(source).failure());
}

bool Reads::is_long(const SourceId& source) const {
  return supervision_.controller.jobs_at(source.name) >= jobs_of_a_long_queue && !is_slow(source) &&
         supervision_.controller.sources().at(source).failure() == nullptr;
}

/// The turns end a third of the way through the cycle, so that schedds that hang delay the others no further.
bool Reads::long_read_may_start() {
  const auto turns_left =
      cycle_began_ + Duration(supervision_.config().interval) / 3 - supervision_.now().instant;
  if (long_being_read_.size() < 2 * supervision_.environment.planning_lanes || turns_left <= Duration::zero())
    return true;
  if (!std::exchange(end_of_turns_is_timed_, true)) supervision_.after(turns_left, Advance{});
  return false;
}

void Reads::find_due() {
  for (auto* queue : {&prompt_queue_, &long_queue_, &slow_queue_}) queue->clear();
  for (const auto& source : supervision_.controller.sources() | std::views::keys) enqueue_if_due(source);
}

void Reads::enqueue_if_due(const SourceId& source) {
  if (!is_due(source)) return;
  const auto& known = sources_[source];
  if (source.kind != Kind::schedd) {
    due_collectors_.insert(source);
    return;
  }
  const bool answered = supervision_.controller.sources().at(source).healthy();
  auto& unless_slow = is_long(source) ? long_queue_ : prompt_queue_;
  (is_slow(source) ? slow_queue_ : unless_slow)
      .emplace(!answered, !known.cut_short, known.last_asked, source);
}

void Reads::start_due() {
  for (const auto& source : std::exchange(due_collectors_, {})) {
    if (is_due(source)) read(source, supervision_.config().safety.query_timeout);
  }
  const auto places = supervision_.environment.schedd_reads;
  const auto has_place = [&] { return schedds_being_read_.size() < places; };
  // A command that runs one cycle has no later one in which to try a slow schedd again.
  const auto waiting = prompt_queue_.size() + long_queue_.size() + slow_queue_.size();
  const auto due = supervision_.serves() ? schedds_being_read_.size() + waiting : 0;
  const bool crowded = due > places;
  const bool in_a_hurry = due > rounds_without_hurry * places;

  // One slow read goes first, or prompt schedds that never leave a place free would starve the others.
  while (has_place() && !slow_queue_.empty() && slow_being_read_.empty()) start_first_of(slow_queue_, false);
  while (has_place() && !long_queue_.empty() && long_read_may_start())
    start_first_of(long_queue_, in_a_hurry);
  while (has_place() && !prompt_queue_.empty()) start_first_of(prompt_queue_, in_a_hurry);
  while (has_place() && !slow_queue_.empty() && !(crowded && 2 * slow_being_read_.size() >= places))
    start_first_of(slow_queue_, false);
}

void Reads::start_first_of(Queue& queue, bool in_a_hurry) {
  const auto source = std::get<SourceId>(queue.extract(queue.begin()).value());
  if (!is_due(source)) return;  // Its actor or its address has gone meanwhile.
  const Duration timeout = supervision_.config().safety.query_timeout;
  const auto short_try = std::max<Duration>(shortest_try, 4 * sources_.at(source).last_took);
  schedds_being_read_.insert(source);
  if (is_long(source)) long_being_read_.insert(source);
  if (is_slow(source)) slow_being_read_.insert(source);
  read(source, in_a_hurry ? std::min(timeout, short_try) : timeout);
}

void Reads::read(const SourceId& id, Duration timeout) {
  auto& source = sources_.at(id);
  if (!is_slow(id)) awaited_.insert(id);
  source.asked_this_cycle = true;
  source.reading = ++last_reading_;
  source.last_asked = supervision_.now().instant;

  const auto* address = id.kind == Kind::schedd ? supervision_.controller.address_of(id.name) : nullptr;
  const bool is_short = timeout < supervision_.config().safety.query_timeout;
  supervision_.children.ask<SourceActor, safety::SourceReply>(
      id,
      Read{{}, supervision_.controller.config(), address != nullptr ? *address : ScheddAddress{}, timeout},
      timeout, [this, id, is_short, reading = source.reading](SourceResult<safety::SourceReply> answer) {
        const auto current = sources_.find(id);
        if (current != sources_.end() && current->second.reading == reading)
          on_answer(id, is_short, std::move(answer));
      });
}

void Reads::on_answer(const SourceId& id, bool was_short, SourceResult<safety::SourceReply> answer) {
  auto& source = sources_.at(id);
  const auto now = supervision_.now();
  source.reading.reset();
  for (auto* some : {&schedds_being_read_, &long_being_read_, &slow_being_read_, &awaited_}) some->erase(id);
  if (was_short && !answer && timed_out(&answer.error())) {
    source.cut_short = source.last_asked;
    source.asked_this_cycle = false;
  } else {
    source.cut_short.reset();
    supervision_.timing.answers[id] = now.instant - source.last_asked;
    if (answer) source.last_took = now.instant - source.last_asked;
    supervision_.controller.record(id, source.last_asked, std::move(answer), now);
  }
  enqueue_if_due(id);  // If it was asked in an earlier cycle, or too briefly.
}

}  // namespace glidepath::actors
