#include "service/report.hpp"

#include <unistd.h>

#include <array>
#include <ranges>

#include "service/instruction.hpp"
#include "service/json.hpp"
#include "version.hpp"

namespace glidepath::service {
namespace {

using Kind = safety::SourceId::Kind;

Json reasons_json(const std::vector<safety::Reason>& reasons) {
  auto json = Json::array();
  for (const auto& [rule, name, source, detail, remedy] : reasons) {
    json.push_back(
        {{"rule", rule}, {"reason", name}, {"source", source}, {"detail", detail}, {"remedy", remedy}});
  }
  return json;
}

Json time_json(std::optional<UnixTime> time) { return or_null(time.transform(format_time)); }

Json seconds_json(std::optional<Duration> took) {
  return or_null(took.transform([](Duration each) { return std::chrono::duration<double>(each).count(); }));
}

Json source_json(const Report& report, const safety::SourceId& source, const safety::Standing& standing) {
  // To an operator, reading a Factory collector and publishing to it are one source.
  const auto publishing = report.sources.find({Kind::publishing, source.name});
  const bool reads = source.kind == Kind::factory && standing.failure() == nullptr;
  const auto& failing = reads && publishing != report.sources.end() ? publishing->second : standing;
  const auto* failure = failing.failure();
  const auto until = report.ignored_until.find(source.name);
  const auto* const idle_state = standing.proof() != nullptr ? "ok" : "waiting";
  const auto took = report.timing.answers.find(source);
  return {{"kind", source.kind_name()},
          {"name", source.name},
          {"state", failure != nullptr ? "failing" : idle_state},
          {"answer_seconds", took == report.timing.answers.end() ? Json() : seconds_json(took->second)},
          {"failures_in_a_row", failing.failures_in_a_row},
          {"ignored", standing.ignored},
          {"ignored_until",
           standing.ignored && until != report.ignored_until.end() ? time_json(until->second) : Json()},
          {"failure", failure == nullptr ? Json()
                                         : Json{{"kind", to_string(failure->kind)},
                                                {"detail", failure->detail},
                                                {"remedy", failure->remedy}}}};
}

/// Why no request goes to the entry, if none does.
std::optional<std::string> omission(const Report& report, const std::string& group,
                                    const demand::GroupPlan& plan, const EntryId& id) {
  if (report.asleep) return "this standby is asleep";
  if (plan.view == demand::View::blind && report.config->safety.when_blind == config::WhenBlind::withdraw) {
    return "withdrawn while the group is blind";
  }
  const auto receipt = report.receipts.find(id.collector);
  if (receipt == report.receipts.end()) return std::nullopt;
  const auto found = receipt->second->omissions.find({group, id.name});
  return found == receipt->second->omissions.end() ? std::nullopt : std::optional(found->second);
}

bool is_removing(const Report& report, const safety::Ruling& ruling, bool omitted) {
  return ruling.permit && !report.revoked && !omitted && ruling.permit->expires() > report.now.instant;
}

/// What a group's entries add up to.
struct Totals {
  Count idle = 0, max = 0, not_sent = 0, proposed = 0, permitted = 0;
  std::map<std::pair<std::string_view, std::string_view>, Count> reasons;

  void add(const Report& report, const demand::EntryPlan& plan, const safety::Ruling& ruling, bool omitted) {
    idle += omitted ? 0 : std::min(plan.size.idle, plan.size.max);
    max += omitted ? 0 : plan.size.max;
    not_sent += omitted ? 1 : 0;
    proposed += plan.removal.level != Removal::no ? 1 : 0;
    permitted += is_removing(report, ruling, omitted) ? 1 : 0;
    for (const auto& reason : ruling.reasons) ++reasons[{reason.rule, reason.name}];
  }

  [[nodiscard]] Json removals_json() const {
    auto held = Json::array();
    for (const auto& [why, count] : reasons)
      held.push_back({{"rule", why.first}, {"reason", why.second}, {"count", count}});
    return {{"proposed", proposed}, {"permitted", permitted}, {"held", std::move(held)}};
  }
};

Json entry_json(const Report& report, const demand::EntryPlan& plan, const safety::Ruling& ruling,
                const std::optional<std::string>& omitted) {
  const auto seen = [&](auto figure) { return or_null(plan.evidence.transform(figure)); };
  const bool removing = is_removing(report, ruling, omitted.has_value());
  auto limits = Json::array();
  for (const auto& restraint : plan.size.restraints) limits.push_back(restraint.name);
  return {
      {"factory", plan.entry->id.collector},
      {"entry", plan.entry->id.name},
      {"down", plan.down},
      {"idle_jobs", seen([](const auto& evidence) { return evidence.jobs.idle.jobs(); })},
      {"running_jobs", seen([](const auto& evidence) { return evidence.jobs.running_here; })},
      {"slots", seen([](const auto& evidence) { return evidence.slots.total; })},
      {"busy_slots", seen([](const auto& evidence) { return evidence.slots.in_use; })},
      {"pilots", plan.pilots ? Json{{"idle", plan.pilots->idle}, {"running", plan.pilots->running}} : Json()},
      {"request",
       {{"idle", std::min(plan.size.idle, plan.size.max)},
        {"max", plan.size.max},
        {"removal", to_string(removing ? ruling.permit->level() : Removal::no)},
        {"margin", ruling.margin}}},
      {"not_sent", or_null(omitted)},
      {"lacks", plan.lacks},
      {"limits", limits},
      {"proposed", to_string(plan.removal.level)},
      {"reasons", reasons_json(ruling.reasons)}};
}

Json groups_json(const Report& report, Detail detail) {
  constexpr std::array views{"full", "partial", "blind"};
  auto groups = Json::array();
  if (!report.decisions) return groups;
  const auto& [config, manifest, plans, all_rulings] = *report.decisions;
  for (const auto& [group, plan, rulings] : std::views::zip(config->groups, plans, all_rulings)) {
    auto entries = Json::array();
    Totals totals;
    for (const auto& [entry, ruling] : std::views::zip(plan->entries, rulings)) {
      const auto omitted = omission(report, group.name, *plan, entry.entry->id);
      totals.add(report, entry, ruling, omitted.has_value());
      if (detail == Detail::full) entries.push_back(entry_json(report, entry, ruling, omitted));
    }
    const auto seen = [&](Count figure) { return plan->view == demand::View::blind ? Json() : Json(figure); };
    groups.push_back({{"name", group.name},
                      {"view", views.at(std::to_underlying(plan->view))},
                      {"idle_jobs", seen(plan->jobs.counts.idle)},
                      {"unmatched_jobs", seen(plan->jobs.unmatched_idle)},
                      {"running_jobs", seen(plan->jobs.counts.running)},
                      {"slots", seen(plan->slots.group.total)},
                      {"request", {{"idle", totals.idle}, {"max", totals.max}}},
                      {"removals", totals.removals_json()},
                      {"entry_count", plan->entries.size()},
                      {"not_sent_count", totals.not_sent}});
    if (detail == Detail::full) groups.back()["entries"] = std::move(entries);
  }
  return groups;
}

Json orders_json(const demand::Orders& orders, UnixTime now) {
  auto json = Json::array();
  const auto add = [&](std::string_view kind, const demand::Scope& scope, std::optional<UnixTime> end) {
    json.push_back({{"kind", kind}, {"scope", describe(scope)}, {"until", time_json(end)}});
  };
  for (const auto& each : orders.downtimes) {
    add("down", each.scope, each.end);
    if (each.start > now) json.back()["from"] = format_time(each.start);
  }
  for (const auto& each : orders.drains)
    add(each.level == Removal::all ? "drain_all" : "drain", each.scope, each.end);
  return json;
}

/// Every publish looks at all of them, so the latest look says it all.
Json credentials_json(const Report& report) {
  auto json = Json::array();
  const auto looked_at = [](const auto& each) { return each.second->expiries.time(); };
  const auto latest = std::ranges::max_element(report.receipts, {}, looked_at);
  if (latest == report.receipts.end()) return json;
  for (const auto& [id, validity] : latest->second->expiries.all()) {
    const auto known = validity.value_or(credentials::Validity{});
    json.push_back({{"kind", id.kind},
                    {"name", id.name},
                    {"problem", validity ? Json() : Json(validity.error())},
                    {"issued", time_json(known.issued ? known.issued : known.not_before)},
                    {"expires", time_json(known.expires)},
                    {"checked", format_time(looked_at(*latest))}});
  }
  return json;
}

}  // namespace

std::string to_json(const Report& report, Detail detail) {
  constexpr std::size_t few = 50;
  const auto warnings =
      report.warnings | std::views::take(detail == Detail::full ? report.warnings.size() : few);
  auto sources = Json::array();
  for (const auto& [source, standing] : report.sources) {
    if (source.kind != Kind::publishing) sources.push_back(source_json(report, source, standing));
  }
  const auto* const standby_role = report.asleep ? "standby_asleep" : "standby_active";
  return dump(
      {{"name", report.config->name},
       {"version", GLIDEPATH_VERSION},
       {"pid", ::getpid()},
       {"role", report.config->standby ? standby_role : "primary"},
       {"time", format_time(report.now.unix_time)},
       {"interval_seconds", report.config->interval.count()},
       {"cycle", report.cycle},
       {"phase_seconds",
        {{"observe", seconds_json(report.timing.observe)},
         {"plan", seconds_json(report.timing.plan)},
         {"gate", seconds_json(report.timing.gate)},
         {"publish", seconds_json(report.timing.publish)}}},
       {"gate", {{"open", report.gate_reasons.empty()}, {"reasons", reasons_json(report.gate_reasons)}}},
       {"sources", std::move(sources)},
       {"credentials", credentials_json(report)},
       {"orders", orders_json(report.orders, report.now.unix_time)},
       {"groups", groups_json(report, detail)},
       {"warning_count", report.warnings.size()},
       {"warnings", std::vector(warnings.begin(), warnings.end())}});
}

}  // namespace glidepath::service
