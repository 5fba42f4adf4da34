#include "report/entry_notes.hpp"

#include <fmt/ranges.h>

#include <array>

namespace glidepath::report {
namespace {

std::string why_down(const Entry& entry, const std::string& group, const Orders& orders, UnixTime now) {
  for (const auto& downtime : orders.downtimes) {
    if (!downtime.holds_at(now) || !downtime.scope.covers(group, entry)) continue;
    return fmt::format("by {}{}{}", downtime.configured ? "the configuration" : "`glidepath down`",
                       downtime.end ? " until " + format_time(*downtime.end) : "",
                       downtime.reason.empty() ? "" : ": " + downtime.reason);
  }
  if (!entry.ad["GLIDEIN_In_Downtime"].says_true()) return "by a downtime that has just ended";
  const auto comment = entry.ad.text("GLIDEIN_Downtime_Comment");
  return fmt::format("by its Factory{}{:.200}", trim(comment).empty() ? "" : ": ", trim(comment));
}

std::string_view reach_of(const TriggeredLimit& limit) {
  switch (limit.scope) {
    case TriggeredLimit::Scope::entry: return "at this entry";
    case TriggeredLimit::Scope::group: return "in this group";
    case TriggeredLimit::Scope::frontend: return "in all our groups";
    case TriggeredLimit::Scope::global: return "in the pool";
  }
  std::unreachable();
}

Note note_of(const TriggeredLimit& limit) {
  const bool curb = limit.effect == TriggeredLimit::Effect::curb;
  return {
      curb ? "curbed" : "limited",
      fmt::format("the request is {}: there are {} {}{} {}, and the {} is {}", curb ? "halved" : "stopped",
                  limit.count, limit.counts == TriggeredLimit::Counts::idle ? "idle " : "", limit.unit,
                  reach_of(limit), curb ? "curb" : "limit", limit.threshold)};
}

}  // namespace

std::vector<Note> notes_on(const EntryPlan& plan, const std::string& group, const Orders& orders,
                           UnixTime now) {
  std::vector<Note> notes;
  if (plan.down) notes.push_back({"down", why_down(*plan.entry, group, orders, now)});
  if (plan.removal.cause == Proposal::Cause::drain) {
    notes.push_back({"draining", plan.removal.level == Removal::all
                                     ? "its queued and running pilots are to go"
                                     : "its queued pilots are to go"});
  }
  for (const auto& limit : plan.size.limits_triggered) notes.push_back(note_of(limit));
  if (!plan.lacks.empty())
    notes.push_back({"lacks", fmt::format("{}, which `match` reads", fmt::join(plan.lacks, ", "))});
  return notes;
}

}  // namespace glidepath::report
