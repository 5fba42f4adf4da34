#include "model/decision.hpp"

namespace glidepath {

EntryDecision::EntryDecision(const EntryPlan& planned)
    : plan(&planned),
      idle(planned.size.idle_within_max()),
      max(planned.size.max),
      margin(planned.removal.margin) {}

GroupDecision::GroupDecision(const config::Group& of, GroupPlanPtr planned)
    : group(&of), plan(std::move(planned)), entries(plan->entries.begin(), plan->entries.end()) {}

RequestTotals Decisions::totals() const {
  RequestTotals totals;
  for (const auto& group : groups) {
    for (const auto& entry : group.entries) {
      totals.idle += entry.sent().idle;
      totals.max += entry.sent().max;
      if (entry.permit && !entry.not_sent) ++totals.removing;
    }
  }
  return totals;
}

void Decisions::mark_not_sent(const SkippedEntries& skipped) {
  if (skipped.empty()) return;
  for (auto& group : groups) {
    for (auto& entry : group.entries) {
      const auto why = skipped.find({group.group->name, entry.id()});
      if (why != skipped.end() && !entry.not_sent) entry.not_sent = why->second;
    }
  }
}

}  // namespace glidepath
