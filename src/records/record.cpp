#include "records/record.hpp"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "version.hpp"

namespace glidepath::records {
namespace {

using std::views::zip;

std::string describe(const Outcome* outcome) {
  if (outcome == nullptr) return "no request";
  return fmt::format("idle {}, max {}, proposed {}, permitted {} with margin {} [{}]", outcome->idle,
                     outcome->max, to_string(outcome->proposed), to_string(outcome->permitted),
                     outcome->margin, fmt::join(outcome->reasons, ", "));
}

}  // namespace

Outcomes outcomes_of(const wire::Decisions& decisions) {
  Outcomes outcomes;
  for (const auto& [plan, rulings] : zip(decisions.plans, decisions.rulings)) {
    auto& of_group = outcomes.emplace_back();
    for (const auto& [entry, ruling] : zip(plan->entries, rulings)) {
      of_group.push_back({.entry = entry.entry->id,
                          .idle = std::min(entry.size.idle, entry.size.max),
                          .max = entry.size.max,
                          .proposed = entry.removal.level,
                          .permitted = ruling.permit ? ruling.permit->level() : Removal::no,
                          .margin = ruling.margin,
                          .reasons = {}});
      for (const auto& reason : ruling.reasons) of_group.back().reasons.emplace_back(reason.name);
    }
  }
  return outcomes;
}

Summary summary_of(const service::Cycle& cycle) {
  Summary summary;
  summary.version = GLIDEPATH_VERSION;
  summary.time = cycle.observation->now.unix_time;
  summary.cycle = cycle.number;
  for (const auto& reason : cycle.gate.reasons(cycle.decisions->config->safety, cycle.ruled_at)) {
    summary.closed_by.push_back(fmt::format("{} {} ({})", reason.rule, reason.name, reason.source));
  }
  if (cycle.asleep) return summary;
  for (const auto& [plan, rulings] : zip(cycle.decisions->plans, cycle.decisions->rulings)) {
    for (const auto& [entry, ruling] : zip(plan->entries, rulings)) {
      summary.idle_pilots += std::min(entry.size.idle, entry.size.max);
      summary.removing += ruling.permit ? 1 : 0;
    }
  }
  return summary;
}

wire::DecisionsPtr replay(const service::Cycle& cycle) {
  const auto& seen = *cycle.observation;
  const auto& config = *seen.setup.config;
  auto decisions = std::make_shared<wire::Decisions>(seen.setup.config, seen.setup.manifest);
  for (const auto& [group, memory] : zip(config.groups, cycle.memories)) {
    decisions->plans.push_back(std::make_shared<demand::GroupPlan>(
        memory ? demand::plan_group({config, group, seen.sight, seen.orders, seen.now.unix_time}, *memory)
               : demand::GroupPlan{}));
  }
  auto gate = cycle.gate;
  decisions->rulings = gate.decide({config, decisions->plans, seen.oldest_answer}, cycle.ruled_at);
  return decisions;
}

std::vector<std::string> differences(const Record& record, const wire::Decisions& replayed) {
  std::vector<std::string> lines;
  const auto outcomes = outcomes_of(replayed);
  for (const auto& [group, planned, then, now] :
       zip(replayed.config->groups, record.cycle.memories, record.outcomes, outcomes)) {
    if (!planned) continue;
    std::map<EntryId, std::pair<const Outcome*, const Outcome*>> pairs;
    for (const auto& outcome : then) pairs[outcome.entry].first = &outcome;
    for (const auto& outcome : now) pairs[outcome.entry].second = &outcome;
    for (const auto& [entry, pair] : pairs) {
      if (pair.first != nullptr && pair.second != nullptr && *pair.first == *pair.second) continue;
      lines.push_back(fmt::format("group {} at {}: recorded {}; recomputed {}", group.name, entry.name,
                                  describe(pair.first), describe(pair.second)));
    }
  }
  return lines;
}

}  // namespace glidepath::records
