#include "records/record.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "cycle/decide.hpp"
#include "demand/plan.hpp"
#include "version.hpp"

namespace glidepath::records {
namespace {

using std::views::zip;

std::string describe(const RecordedRequest* outcome) {
  if (outcome == nullptr) return "no request";
  return fmt::format("idle {}, max {}, proposed {}, permitted {} with margin {} [{}]", outcome->idle,
                     outcome->max, to_string(outcome->proposed), to_string(outcome->permitted),
                     outcome->margin, fmt::join(outcome->reasons, ", "));
}

/// Empty unless the two differ only as a rule that changed after the record's release makes them.
std::string_view newer_rule_between(const RecordedRequest* then, const RecordedRequest* now,
                                    const Summary& record, const config::Config& config,
                                    const config::Group& group) {
  if (then == nullptr || now == nullptr) return {};
  constexpr std::array where_each_group_asked{"0.2.0", "0.3.0", "0.4.0"};
  if (std::ranges::contains(where_each_group_asked, record.version) && group.sizing.traits().follows_tiers &&
      config.groups.size() > 1 && (then->idle != now->idle || then->max != now->max))
    return "groups that take the same jobs no longer each ask for them";
  if (record.version != "0.1.0") return {};
  if (then->idle != now->idle || then->max != now->max || then->proposed != now->proposed)
    return group.sizing.traits().judges_slots ? "the group's policy has changed since this record" : "";
  const auto cites = [](const RecordedRequest* request, Reason::Kind kind) {
    return std::ranges::contains(request->reasons, kind, enum_named<Reason::Kind>);
  };
  if (cites(now, Reason::Kind::jobs_waiting))
    return "rule R13 is newer than this record: queued pilots that waiting jobs could fill stay";
  if (cites(now, Reason::Kind::missing_attribute) || cites(now, Reason::Kind::skipped_ad))
    return "rule R10 has more doubts than when this was recorded";
  if (cites(now, Reason::Kind::all_unseen))
    return "rule R6 has changed since this record: a pilot of several nodes counts once";
  if (record.format == 1 && cites(now, Reason::Kind::no_surplus))
    return "rule R12 is newer than this record: a group removes only its own surplus";
  if (cites(then, Reason::Kind::budget) || cites(now, Reason::Kind::budget))
    return "rule R11 has changed since this record: a turn belongs to one group, and covers only its surplus";
  return {};
}

struct Difference {
  std::string line;
  std::string_view newer_rule;
};

std::vector<Difference> compare(const Record& record, const Decisions& replayed) {
  std::vector<Difference> found;
  const auto outcomes = outcomes_of(replayed);
  for (const auto& [group, planned, recorded, recomputed] :
       zip(replayed.config->groups, record.cycle.memories, record.outcomes, outcomes)) {
    if (!planned) continue;
    std::map<EntryId, std::pair<const RecordedRequest*, const RecordedRequest*>> pairs;
    for (const auto& request : recorded) pairs[request.entry].first = &request;
    for (const auto& request : recomputed) pairs[request.entry].second = &request;
    for (const auto& [entry, pair] : pairs) {
      const auto [then, now] = pair;
      if (then != nullptr && now != nullptr && *then == *now) continue;
      found.push_back({fmt::format("group {} at {}: recorded {}; recomputed {}", group.name, entry.name,
                                   describe(then), describe(now)),
                       newer_rule_between(then, now, record.summary, *replayed.config, group)});
    }
  }
  return found;
}

}  // namespace

RecordedRequests outcomes_of(const Decisions& decisions) {
  RecordedRequests outcomes;
  for (const auto& group : decisions.groups) {
    auto& of_group = outcomes.emplace_back();
    for (const auto& entry : group.entries) {
      of_group.push_back({.entry = entry.id(),
                          .idle = entry.idle,
                          .max = entry.max,
                          .proposed = entry.plan->removal.level,
                          .permitted = entry.permitted(),
                          .margin = entry.margin,
                          .reasons = {}});
      for (const auto& reason : entry.reasons) of_group.back().reasons.emplace_back(reason.name());
    }
  }
  return outcomes;
}

Summary summary_of(const cycle::Cycle& cycle) {
  Summary summary;
  summary.version = GLIDEPATH_VERSION;
  summary.time = cycle.input->now.unix_time;
  summary.cycle = cycle.number;
  for (const auto& reason : cycle.gate.reasons(cycle.decisions->config->safety, cycle.ruled_at)) {
    summary.closed_by.push_back(fmt::format("{} {} ({})", reason.rule(), reason.name(), reason.source));
  }
  const auto sent = cycle.decisions->totals();
  summary.idle_pilots = sent.idle;
  summary.removing = sent.removing;
  return summary;
}

bool Summary::is_closed_by(const SourceId& source) const {
  const auto ending = fmt::format("({})", source.label());
  return std::ranges::any_of(closed_by, [&](const std::string& reason) { return reason.ends_with(ending); });
}

DecisionsPtr replay(const cycle::Cycle& cycle) {
  const auto& input = *cycle.input;
  auto gate = cycle.gate;
  const auto decisions = std::make_shared<Decisions>(
      cycle::decide(input, cycle::plan_all(input, cycle.memories), gate, cycle.ruled_at));
  decisions->mark_not_sent(cycle.skipped);
  return decisions;
}

std::vector<std::string> differences(const Record& record, const Decisions& replayed) {
  std::vector<std::string> lines;
  for (const auto& [line, newer_rule] : compare(record, replayed))
    lines.push_back(newer_rule.empty() ? line : fmt::format("{}, because {}", line, newer_rule));
  return lines;
}

bool newer_rules_explain(const Record& record, const Decisions& replayed) {
  return std::ranges::none_of(compare(record, replayed), &std::string_view::empty, &Difference::newer_rule);
}

}  // namespace glidepath::records
