#include "safety/health.hpp"

#include <algorithm>

namespace glidepath::safety {
namespace {

using Kind = SourceId::Kind;

template <class Pointer>
Pointer snapshot_of(const SourceStatus& status) {
  return status.proof() != nullptr ? std::get<Pointer>(status.proof()->snapshot) : nullptr;
}

Reason reason_for(const SourceId& source, const Failure* failure) {
  if (failure == nullptr) {
    return {Reason::Kind::no_answer_yet, source.label(), std::string(source.traits().until_first_answer),
            "wait, or mend the source that it depends on"};
  }
  const auto under = [&](Reason::Kind kind) {
    return Reason{kind, source.label(), fmt::format("{}: {}", to_string(failure->kind), failure->detail),
                  failure->remedy};
  };
  if (failure->kind == Failure::Kind::young_collector) return under(Reason::Kind::young_collector);
  if (failure->kind == Failure::Kind::vanished) return under(Reason::Kind::schedd_vanished);
  return under(Reason::Kind::source_failed);
}

}  // namespace

const Failure* SourceStatus::failure() const {
  const auto* pool = proof() != nullptr ? std::get_if<PoolPtr>(&proof()->snapshot) : nullptr;
  return pool != nullptr && (*pool)->young ? &*(*pool)->young : std::get_if<Failure>(&latest);
}

Duration backoff(int failures_in_a_row, Duration interval, std::mt19937_64& random) {
  const auto longest = interval * std::min(1 << std::clamp(failures_in_a_row - 1, 0, 3), 5);
  return Duration(std::uniform_int_distribution(longest.count() / 2, longest.count())(random));
}

void Health::judge(const SourceId& source, const SourceStatus& status) {
  if (status.healthy() || status.ignored) {
    blocking_.erase(source);
  } else {
    blocking_.insert(source);
  }
}

void Health::expect(const std::set<SourceId>& sources) {
  std::erase_if(sources_, [&](const auto& each) { return !sources.contains(each.first); });
  std::erase_if(blocking_, [&](const SourceId& source) { return !sources.contains(source); });
  for (const auto& source : sources) judge(source, sources_[source]);
}

void Health::forget_answers() {
  for (auto& [source, status] : sources_) {
    if (!source.traits().answer_outlives_reload) status = {.latest = {}, .ignored = status.ignored};
    judge(source, status);
  }
}

void Health::ignore(const std::set<SourceId>& ignored) {
  for (auto& [source, status] : sources_) {
    const auto shown = source.as_shown();
    status.ignored = shown.traits().can_be_ignored && ignored.contains(shown);
    judge(source, status);
  }
}

void Health::succeed(const SourceId& source, Instant asked, SourceReply snapshot) {
  const auto found = sources_.find(source);
  if (found == sources_.end()) return;
  found->second = {.latest = SourceStatus::Proof{asked, std::move(snapshot)},
                   .ignored = found->second.ignored};
  judge(source, found->second);
}

void Health::fail(const SourceId& source, Failure failure, Instant retry_at) {
  const auto found = sources_.find(source);
  if (found == sources_.end()) return;
  found->second.latest = std::move(failure);
  found->second.failures_in_a_row = std::min(found->second.failures_in_a_row + 1, 1000);
  found->second.retry_at = retry_at;
  judge(source, found->second);
}

void Health::retry_now(const SourceId& source) {
  if (const auto found = sources_.find(source); found != sources_.end()) found->second.retry_at = {};
}

std::vector<Reason> Health::blockers() const {
  std::vector<Reason> reasons;
  reasons.reserve(blocking_.size());
  for (const auto& source : blocking_) reasons.push_back(reason_for(source, sources_.at(source).failure()));
  return reasons;
}

Snapshot Health::snapshot() const {
  Snapshot snapshot;
  for (const auto& [source, status] : sources_) {
    const bool answers = status.proof() != nullptr;
    if (source.kind == Kind::pool) snapshot.pool = snapshot_of<PoolPtr>(status);
    if (source.kind == Kind::factory && answers)
      snapshot.factories[source.name] = snapshot_of<FactoryAdsPtr>(status);
    if (source.kind != Kind::schedd) continue;
    // An ignored schedd's jobs still count while it answers, since they can only keep pilots.
    if (answers || !status.ignored) {
      snapshot.queues[source.name] = snapshot_of<QueuePtr>(status);
    } else {
      snapshot.ignored_schedds.insert(source.name);
    }
  }
  return snapshot;
}

std::optional<Instant> Health::oldest_answer() const {
  std::optional<Instant> oldest;
  for (const auto& [source, status] : sources_) {
    const auto* proof = status.proof();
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
