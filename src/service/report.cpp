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
  const auto* failure = standing.failure();
  const auto publishing = report.sources.find({Kind::publishing, source.name});
  if (failure == nullptr && source.kind == Kind::factory && publishing != report.sources.end()) {
    failure = publishing->second.failure();
  }
  const auto until = report.ignored_until.find(source.name);
  const auto* const idle_state = standing.proof() != nullptr ? "ok" : "waiting";
  const auto took = report.timing.answers.find(source);
  return {{"kind", source.kind_name()},
          {"name", source.name},
          {"state", failure != nullptr ? "failing" : idle_state},
          {"answer_seconds", took == report.timing.answers.end() ? Json() : seconds_json(took->second)},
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

Json entry_json(const Report& report, const demand::EntryPlan& plan, const safety::Ruling& ruling,
                const std::optional<std::string>& omitted) {
  const auto seen = [&](auto figure) { return or_null(plan.evidence.transform(figure)); };
  const bool removing =
      ruling.permit && !report.revoked && !omitted && ruling.permit->expires() > report.now.instant;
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

Json groups_json(const Report& report) {
  constexpr std::array views{"full", "partial", "blind"};
  auto groups = Json::array();
  if (!report.decisions) return groups;
  const auto& [config, manifest, plans, all_rulings] = *report.decisions;
  for (const auto& [group, plan, rulings] : std::views::zip(config->groups, plans, all_rulings)) {
    auto entries = Json::array();
    for (const auto& [entry, ruling] : std::views::zip(plan->entries, rulings)) {
      entries.push_back(
          entry_json(report, entry, ruling, omission(report, group.name, *plan, entry.entry->id)));
    }
    const auto seen = [&](Count figure) { return plan->view == demand::View::blind ? Json() : Json(figure); };
    groups.push_back({{"name", group.name},
                      {"view", views.at(std::to_underlying(plan->view))},
                      {"idle_jobs", seen(plan->jobs.counts.idle)},
                      {"unmatched_jobs", seen(plan->jobs.unmatched_idle)},
                      {"running_jobs", seen(plan->jobs.counts.running)},
                      {"slots", seen(plan->slots.group.total)},
                      {"entries", std::move(entries)}});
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

}  // namespace

std::string to_json(const Report& report) {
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
       {"cycle", report.cycle},
       {"phase_seconds",
        {{"observe", seconds_json(report.timing.observe)},
         {"plan", seconds_json(report.timing.plan)},
         {"gate", seconds_json(report.timing.gate)},
         {"publish", seconds_json(report.timing.publish)}}},
       {"gate", {{"open", report.gate_reasons.empty()}, {"reasons", reasons_json(report.gate_reasons)}}},
       {"sources", std::move(sources)},
       {"orders", orders_json(report.orders, report.now.unix_time)},
       {"groups", groups_json(report)},
       {"warnings", report.warnings}});
}

}  // namespace glidepath::service
