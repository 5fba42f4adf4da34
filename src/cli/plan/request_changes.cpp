#include <algorithm>
#include <ranges>

#include "cli/plan/changes.hpp"

namespace glidepath::cli {
namespace {

/// The numbers of a request that is not sent make no difference.
bool differs(const RequestChange& change) {
  const auto &before = change.running, &after = change.planned;
  return before && after && before->not_sent ? before->not_sent != after->not_sent : before != after;
}

/// A request that ends, then a new removal, then the pilots that are asked for.
auto weight_of(const RequestChange& change) {
  const auto sent = [](const std::optional<PlannedRequest>& request) {
    return request && !request->not_sent ? request : std::nullopt;
  };
  const auto before = sent(change.running).value_or(PlannedRequest{});
  const auto after = sent(change.planned).value_or(PlannedRequest{});
  return std::tuple(before.max > 0 && !sent(change.planned), after.proposed > before.proposed,
                    std::abs(after.idle - before.idle), std::abs(after.max - before.max));
}

}  // namespace

std::vector<RequestChange> request_changes(const Decisions& running, const Decisions& planned) {
  std::map<GroupEntry, RequestChange> rows;
  for (const auto& [decisions, side] :
       {std::pair{&running, &RequestChange::running}, {&planned, &RequestChange::planned}}) {
    for (const auto& [group, plan, entries] : decisions->groups) {
      for (const auto& entry : entries) {
        const auto& id = entry.id();
        auto& row = rows.try_emplace({group->name, id}, group->name, id.collector, id.name).first->second;
        row.*side = {entry.idle, entry.max, entry.plan->removal.level, entry.plan->down, entry.not_sent};
      }
    }
  }
  auto changes = std::ranges::to<std::vector>(rows | std::views::values | std::views::filter(differs));
  std::ranges::stable_sort(changes, std::greater{}, weight_of);
  return changes;
}

}  // namespace glidepath::cli
