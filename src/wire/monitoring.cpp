#include "wire/monitoring.hpp"

#include <fmt/ranges.h>

#include <ranges>
#include <unordered_map>

#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"
#include "util/crypto.hpp"
#include "version.hpp"
#include "wire/ad_text.hpp"
#include "wire/statistics.hpp"

namespace glidepath::wire {
namespace {

using namespace std::string_literals;

Ad new_ad(const config::Config& config, const std::string& type) {
  return {{"MyType", type},
          {"GlideinMyType", type},
          {"GlideinWMSVersion", "Glidepath " GLIDEPATH_VERSION ""s},
          {"GlideFrontendName", config.name},
          {"GlideFrontendHAMode", config.standby ? "slave"s : "master"s}};
}

/// The entry's own attributes, under the names that GlideinWMS gives them here.
std::string describe_entry(const Ad& entry) {
  static const AttributeNames dropped{"AuthenticatedIdentity",
                                      "AuthenticationMethod",
                                      "CurrentTime",
                                      "DaemonStartTime",
                                      "EntryName",
                                      "FactoryName",
                                      "GlideinName",
                                      "LastHeardFrom",
                                      "MyAddress",
                                      "PubKeyID",
                                      "PubKeyType",
                                      "PubKeyValue",
                                      "SupportedSignTypes",
                                      "TargetType",
                                      "UpdateSequenceNumber",
                                      "UpdatesHistory",
                                      "UpdatesLost",
                                      "UpdatesSequenced",
                                      "UpdatesTotal"};
  std::string text;
  for (const auto& [name, value] : entry) {
    // Only plain values: this is another host's text, and it goes into our pool under our name.
    const bool plain = value.string() || value.number() || std::holds_alternative<bool>(value.variant());
    if (!plain || !is_name(name, "_") || dropped.contains(name) || name.starts_with("GlideinParam")) continue;
    const bool renamed = name.starts_with("GlideinMonitor") || name.starts_with("GlideinConfig");
    std::ignore = append_attribute(text, renamed ? "GlideFactory" : "",
                                   name.substr(renamed ? "Glidein"s.size() : 0), value);
  }
  return text;
}

/// What all of a group's ads share.
std::string describe_group(const config::Config& config, const config::Group& group) {
  std::string text;
  append_attributes(text, "", new_ad(config, "glideresource"));
  append_attributes(text, "",
                    {{"GlideClientName", group.client_name},
                     {"GlideGroupName", group.name},
                     // The last two are misnamed in GlideinWMS, and dashboards follow it.
                     {"GlideClientMatchingGlideinCondorExpr", group.match.text()},
                     {"GlideClientConstraintJobCondorExpr", group.jobs.text()},
                     {"GlideClientMatchingInternalPythonExpr", group.entries.text()},
                     {"GlideClientConstraintFactoryCondorExpr", config.staging.start}});
  append_attributes(text, "GlideClientConfig", configured_limits(config, group));
  return text;
}

void append_demand(std::string& text, const config::Group& group, const demand::EntryPlan& plan) {
  const auto& entry = plan.entry->id.name;
  append_attributes(text, "",
                    {{"Name", entry + '@' + group.client_name},
                     {"GlideFactoryName", entry},
                     {"GLIDEIN_In_Downtime", plan.down ? "True"s : "False"s}});
  append_attributes(text, "GlideClientMonitorGlideins",
                    {{"RequestIdle", plan.size.idle}, {"RequestMaxRun", plan.size.max}});
  for (const auto& [name, count, threshold] : plan.size.restraints) {
    const bool curb = name.starts_with("Curb");
    append_attributes(text, curb ? "GlideClientCurb" : "GlideClientLimit",
                      {{name, fmt::format("count={}, {}={}", count, curb ? "curb" : "limit", threshold)}});
  }
  if (!plan.evidence) return;
  const auto& jobs = plan.evidence->jobs;
  const auto share = jobs.idle.proportional();
  append_attributes(text, "GlideClientMonitor", slot_statistics(plan.evidence->slots));
  append_attributes(text, "GlideClientMonitorJobs",
                    {{"Idle", share},
                     {"IdleMatching", jobs.idle.jobs()},
                     {"IdleEffective", std::max<Count>(share - plan.evidence->slots.idle, 0)},
                     {"IdleOld", jobs.old.proportional()},
                     {"IdleUnique", jobs.idle.jobs_only_here()},
                     {"Running", jobs.running},
                     {"RunningHere", jobs.running_here},
                     {"RunningMax", group.limits.max_running_per_entry}});
}

Ad frontend_ad(const Decisions& decisions, Duration cycle_time) {
  const auto& config = *decisions.config;
  auto ad = new_ad(config, "glidefrontendmonitor");
  ad.set("Name", config.name);
  ad.set("GlideFrontendGroups",
         fmt::format("{}", fmt::join(config.groups | std::views::transform(&config::Group::name), ",")));
  ad.set("GlideinPerfMetric_frontend_iteration", std::chrono::duration<double>(cycle_time).count());
  JobCounts jobs;
  for (const auto& plan : decisions.plans) {
    if (plan->view != demand::View::full) return ad;
    jobs += plan->jobs.counts;
  }
  add_prefixed(ad, "GlideFrontend_IdleJobs_",
               {{"Total", jobs.idle}, {"600", jobs.idle_10m}, {"3600", jobs.idle_1h}});
  return ad;
}

}  // namespace

// Written as text from the start, since twenty groups repeat each entry's hundred attributes. Where an
// ad has a name twice, the later line counts.
Announcement monitoring_ads(const Decisions& decisions, const demand::Sight& sight, Duration cycle_time) {
  Announcement all{.publication = crypto::hex(crypto::random_bytes(12)), .ads = {}};
  const auto ending = fmt::format("GlidepathPublication = \"{}\"\n\n", all.publication);
  append_attributes(all.ads, "", frontend_ad(decisions, cycle_time));
  all.ads += ending;

  std::unordered_map<const Entry*, std::string> descriptions;
  for (const auto& [group, plan] : std::views::zip(decisions.config->groups, decisions.plans)) {
    const auto of_group = describe_group(*decisions.config, group);
    for (const auto& each : plan->entries) {
      const auto& [id, ad] = *each.entry;
      const auto [description, is_new] = descriptions.try_emplace(each.entry.get());
      if (is_new) description->second = describe_entry(ad);
      all.ads.append(description->second).append(of_group);
      if (const auto offers = sight.factories.find(id.collector); offers != sight.factories.end()) {
        append_attributes(all.ads, "GlideFactoryMonitor",
                          offers->second->dealings_of(group.client_name, id.name).statistics);
      }
      append_demand(all.ads, group, each);
      all.ads += ending;
    }
    // The other groups will take about as much, and growing by copies would need twice the memory.
    if (&plan == &decisions.plans.front()) all.ads.reserve(all.ads.size() * decisions.plans.size() * 9 / 8);
  }
  return all;
}

Task<Answer<>> publish_monitoring(condor::Session session, std::string collector, std::string frontend,
                                  Announcement announcement) {
  const auto& publication = announcement.publication;
  bool stored = announcement.ads.empty();
  if (!stored) {
    const auto sent = co_await session.advertise(collector, "UPDATE_AD_GENERIC", std::move(announcement.ads));
    if (!sent) co_return sent;
  }

  const auto ours =
      fmt::format(R"(GlideFrontendName =?= "{}" && GlidepathPublication =!= undefined)", frontend);
  std::set<std::string> stale_types;
  const std::vector<std::string> columns{"MyType", "GlidepathPublication"};
  const auto read = co_await condor::read_rows(session, collector, ours, columns, [&](const Row& row) {
    if (row.text(1) == publication) {
      stored = true;
    } else if (is_name(row.text(0), "")) {
      stale_types.insert(row.text(0));
    }
  });
  if (!read) co_return read;
  if (!stored) co_return condor::unproven("the collector stored none of them");
  if (stale_types.empty()) co_return {};

  std::string queries;
  for (const auto& type : stale_types) {
    queries += fmt::format(
        "MyType = \"Query\"\nTargetType = \"{}\"\nRequirements = {} && GlidepathPublication =!= \"{}\"\n\n",
        type, ours, publication);
  }
  co_return co_await session.advertise(collector, "INVALIDATE_ADS_GENERIC", std::move(queries));
}

}  // namespace glidepath::wire
