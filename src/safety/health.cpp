#include "safety/health.hpp"

#include <algorithm>

namespace glidepath::safety {
namespace {

using Kind = SourceId::Kind;

template <class Pointer>
Pointer snapshot_of(const Standing& standing) {
  return standing.proof() != nullptr ? std::get<Pointer>(standing.proof()->snapshot) : nullptr;
}

Reason reason_for(const SourceId& source, const Failure* failure) {
  if (failure == nullptr) {
    return {"R1", "no_answer_yet", source.label(),
            source.kind == Kind::publishing ? "no publish has been read back yet" : "has not answered yet",
            "wait, or mend the source that it depends on"};
  }
  const auto under = [&](std::string_view rule, std::string_view name) {
    return Reason{rule, name, source.label(),
                  fmt::format("{}: {}", to_string(failure->kind), failure->detail), failure->remedy};
  };
  if (failure->kind == Failure::Kind::young_collector) return under("R7", "young_collector");
  if (failure->kind == Failure::Kind::vanished) return under("R8", "schedd_vanished");
  return under("R1", "source_failed");
}

}  // namespace

Duration backoff(int failures_in_a_row, Duration interval, std::mt19937_64& random) {
  const auto longest = interval * std::min(1 << std::clamp(failures_in_a_row - 1, 0, 3), 5);
  return Duration(std::uniform_int_distribution(longest.count() / 2, longest.count())(random));
}

void Health::expect(const std::set<SourceId>& sources) {
  std::erase_if(sources_, [&](const auto& each) { return !sources.contains(each.first); });
  for (const auto& source : sources) sources_.try_emplace(source);
}

void Health::forget_answers() {
  for (auto& [source, standing] : sources_) {
    if (source.kind != Kind::state) standing = {.latest = {}, .ignored = standing.ignored};
  }
}

void Health::ignore(const std::set<std::string>& names) {
  for (auto& [source, standing] : sources_) {
    standing.ignored =
        names.contains(source.name) &&
        (source.kind == Kind::schedd || source.kind == Kind::factory || source.kind == Kind::publishing);
  }
}

void Health::succeed(const SourceId& source, Instant asked, Snapshot snapshot) {
  const auto found = sources_.find(source);
  if (found == sources_.end()) return;
  found->second = {.latest = Standing::Proof{asked, std::move(snapshot)}, .ignored = found->second.ignored};
}

void Health::fail(const SourceId& source, Failure failure, Instant retry_at) {
  const auto found = sources_.find(source);
  if (found == sources_.end()) return;
  found->second.latest = std::move(failure);
  found->second.failures_in_a_row = std::min(found->second.failures_in_a_row + 1, 1000);
  found->second.retry_at = retry_at;
}

void Health::retry_now(const SourceId& source) {
  if (const auto found = sources_.find(source); found != sources_.end()) found->second.retry_at = {};
}

std::vector<Reason> Health::blockers() const {
  std::vector<Reason> reasons;
  for (const auto& [source, standing] : sources_) {
    if (standing.proof() == nullptr && !standing.ignored)
      reasons.push_back(reason_for(source, standing.failure()));
  }
  return reasons;
}

demand::Sight Health::sight() const {
  demand::Sight sight;
  for (const auto& [source, standing] : sources_) {
    const bool answers = standing.proof() != nullptr;
    if (source.kind == Kind::pool) sight.pool = snapshot_of<PoolPtr>(standing);
    if (source.kind == Kind::factory && answers)
      sight.factories[source.name] = snapshot_of<OffersPtr>(standing);
    // An ignored schedd's jobs still count while it answers, since they can only keep pilots.
    if (source.kind == Kind::schedd && (answers || !standing.ignored)) {
      sight.queues[source.name] = snapshot_of<QueuePtr>(standing);
    }
  }
  return sight;
}

std::optional<Instant> Health::oldest_answer() const {
  std::optional<Instant> oldest;
  for (const auto& [source, standing] : sources_) {
    const auto* proof = standing.proof();
    if (proof == nullptr || std::holds_alternative<std::monostate>(proof->snapshot)) continue;
    oldest = std::min(oldest.value_or(proof->asked), proof->asked);
  }
  return oldest;
}

bool Health::ignores_a_schedd() const {
  return std::ranges::any_of(
      sources_, [](const auto& each) { return each.first.kind == Kind::schedd && each.second.ignored; });
}

}  // namespace glidepath::safety
