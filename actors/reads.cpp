#include "actors/reads.hpp"

#include <ranges>

namespace glidepath::actors {

Reads::Reads(Supervision& supervision)
    : supervision_(supervision),
      schedule_({.schedds = supervision.environment.schedd_reads,
                 .long_queues = 2 * supervision.environment.planning_lanes,
                 .has_later_cycles = supervision.serves()},
                std::bind_front(&Reads::last_read_of, this)) {}

std::optional<Reads::Schedule::LastRead> Reads::last_read_of(const SourceId& source) const {
  const auto& controller = supervision_.controller;
  const auto status = controller.sources().find(source);
  if (status == controller.sources().end() || !source.traits().is_read ||
      !supervision_.children.is_running(source))
    return std::nullopt;
  if (source.kind == SourceId::Kind::schedd && controller.address_of(source.name) == nullptr)
    return std::nullopt;
  const auto* failure = status->second.failure();
  return {{.healthy = status->second.healthy(),
           .failed = failure != nullptr,
           .timed_out = failure != nullptr && failure->kind == Failure::Kind::timeout,
           .jobs = controller.jobs_at(source.name),
           .retry_at = status->second.retry_at}};
}

void Reads::begin_cycle() {
  const auto now = supervision_.now();
  const auto& config = supervision_.config();
  for (const auto& schedd :
       schedule_.begin_cycle(now.instant, config.interval, config.safety.query_timeout)) {
    supervision_.controller.record_failure(
        schedd,
        {Failure::Kind::timeout,
         "it did not answer promptly, and waits for a longer try behind other slow schedds",
         "see whether it is stopped or overloaded"},
        now);
  }
  find_due();
}

void Reads::forget(const SourceId& source) {
  schedule_.forget(source);
  supervision_.timing.answers.erase(source);
}

void Reads::find_due() {
  schedule_.clear_queues();
  for (const auto& source : supervision_.controller.sources() | std::views::keys) enqueue_if_due(source);
}

void Reads::start_due() {
  const auto [reads, ask_again_in] = schedule_.take_due(supervision_.now().instant);
  if (ask_again_in) supervision_.after(*ask_again_in, Advance{});
  const auto& controller = supervision_.controller;
  for (const auto& read : reads) {
    const auto* address =
        read.source.kind == SourceId::Kind::schedd ? controller.address_of(read.source.name) : nullptr;
    supervision_.children.ask<SourceActor, safety::SourceReply>(
        read.source,
        Read{{},
             controller.config(),
             address != nullptr ? *address : ScheddAddress{},
             controller.read_by_start(),
             read.timeout},
        read.timeout, std::bind_front(&Reads::on_answer, this, read));
  }
}

void Reads::on_answer(const Schedule::Read& read, SourceResult<safety::SourceReply> answer) {
  using enum Schedule::Outcome;
  const auto now = supervision_.now();
  const auto outcome = answer ? answered : answer.error().kind == Failure::Kind::timeout ? timed_out : failed;
  if (const auto asked = schedule_.end_read(read, outcome, now.instant)) {
    supervision_.timing.answers[read.source] = now.instant - *asked;
    supervision_.controller.record(read.source, *asked, std::move(answer), now);
  }
  enqueue_if_due(read.source);  // It is due again if it was asked in an earlier cycle, or missed a short try.
}

}  // namespace glidepath::actors
