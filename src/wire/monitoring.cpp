#include "wire/monitoring.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"
#include "util/crypto.hpp"
#include "version.hpp"
#include "wire/ad_text.hpp"
#include "wire/statistics.hpp"

namespace glidepath::wire {
namespace {

using namespace std::string_literals;

Ad new_ad(const config::Config& config, const std::string& type, const std::string& name) {
  return {{"MyType", type},
          {"GlideinMyType", type},
          {"Name", name},
          {"GlideinWMSVersion", "Glidepath " GLIDEPATH_VERSION ""s},
          {"GlideFrontendName", config.name},
          {"GlideFrontendHAMode", config.standby ? "slave"s : "master"s}};
}

/// The entry's own attributes, under the names that GlideinWMS gives them here.
Ad describe_entry(const Ad& entry) {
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
  Ad ad;
  for (const auto& [name, value] : entry) {
    // Only plain values: this is another host's text, and it goes into our pool under our name.
    const bool plain = value.string() || value.number() || std::holds_alternative<bool>(value.variant());
    if (!plain || !is_name(name, "_") || dropped.contains(name) || name.starts_with("GlideinParam")) continue;
    if (name.starts_with("GlideinMonitor") || name.starts_with("GlideinConfig")) {
      ad.set("GlideFactory" + name.substr("Glidein"s.size()), value);
    } else {
      ad.set(name, value);
    }
  }
  return ad;
}

void add_demand(Ad& ad, const config::Group& group, const demand::EntryPlan& plan) {
  add_prefixed(ad, "GlideClientMonitorGlideins",
               {{"RequestIdle", plan.size.idle}, {"RequestMaxRun", plan.size.max}});
  for (const auto& [name, count, threshold] : plan.size.restraints) {
    const bool curb = name.starts_with("Curb");
    ad.set((curb ? "GlideClientCurb" : "GlideClientLimit") + name,
           fmt::format("count={}, {}={}", count, curb ? "curb" : "limit", threshold));
  }
  if (!plan.evidence) return;
  const auto& jobs = plan.evidence->jobs;
  add_prefixed(ad, "GlideClientMonitor", slot_statistics(plan.evidence->slots));
  add_prefixed(ad, "GlideClientMonitorJobs",
               {{"Idle", jobs.idle.proportional()},
                {"IdleMatching", jobs.idle.jobs()},
                {"IdleEffective", std::max<Count>(jobs.idle.proportional() - plan.evidence->slots.idle, 0)},
                {"IdleOld", jobs.old.proportional()},
                {"IdleUnique", jobs.idle.jobs_only_here()},
                {"Running", jobs.running},
                {"RunningHere", jobs.running_here},
                {"RunningMax", group.limits.max_running_per_entry}});
}

Ad resource_ad(const config::Config& config, const config::Group& group, const demand::EntryPlan& plan,
               const demand::Sight& sight) {
  const auto& id = plan.entry->id;
  auto ad = describe_entry(plan.entry->ad);
  add_prefixed(ad, "", new_ad(config, "glideresource", id.name + '@' + group.client_name));
  add_prefixed(ad, "",
               {{"GlideFactoryName", id.name},
                {"GlideClientName", group.client_name},
                {"GlideGroupName", group.name},
                {"GLIDEIN_In_Downtime", plan.down ? "True"s : "False"s},
                // The last two are misnamed in GlideinWMS, and dashboards follow it.
                {"GlideClientMatchingGlideinCondorExpr", group.match.text()},
                {"GlideClientConstraintJobCondorExpr", group.jobs.text()},
                {"GlideClientMatchingInternalPythonExpr", group.entries.text()},
                {"GlideClientConstraintFactoryCondorExpr", config.staging.start}});
  add_prefixed(ad, "GlideClientConfig", configured_limits(config, group));
  if (const auto offers = sight.factories.find(id.collector); offers != sight.factories.end()) {
    add_prefixed(ad, "GlideFactoryMonitor",
                 offers->second->dealings_of(group.client_name, id.name).statistics);
  }
  add_demand(ad, group, plan);
  return ad;
}

Ad frontend_ad(const Decisions& decisions, Duration cycle_time) {
  const auto& config = *decisions.config;
  auto ad = new_ad(config, "glidefrontendmonitor", config.name);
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

std::vector<Ad> monitoring_ads(const Decisions& decisions, const demand::Sight& sight, Duration cycle_time) {
  std::vector<Ad> ads{frontend_ad(decisions, cycle_time)};
  for (const auto& [group, plan] : std::views::zip(decisions.config->groups, decisions.plans)) {
    for (const auto& entry : plan->entries)
      ads.push_back(resource_ad(*decisions.config, group, entry, sight));
  }
  return ads;
}

Task<Answer<>> publish_monitoring(condor::Session session, std::string collector, std::string frontend,
                                  std::vector<Ad> ads) {
  const auto publication = crypto::hex(crypto::random_bytes(12));
  std::string text;
  for (auto& ad : ads) {
    ad.set("GlidepathPublication", publication);
    text += to_text(ad).value_or("");
  }
  if (!text.empty()) {
    const auto sent = co_await session.advertise(collector, "UPDATE_AD_GENERIC", std::move(text));
    if (!sent) co_return sent;
  }

  const auto ours =
      fmt::format(R"(GlideFrontendName =?= "{}" && GlidepathPublication =!= undefined)", frontend);
  std::set<std::string> stale_types;
  bool stored = ads.empty();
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
