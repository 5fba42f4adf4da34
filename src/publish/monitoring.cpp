#include "publish/monitoring.hpp"

#include <fmt/ranges.h>

#include <ranges>
#include <unordered_map>

#include "condor/constraints.hpp"
#include "config/staging.hpp"
#include "publish/statistics.hpp"
#include "version.hpp"

namespace glidepath::publish {
namespace {

using namespace std::string_literals;

constexpr const char* of_an_entry = "glideresource";
constexpr const char* of_the_frontend = "glidefrontendmonitor";

Ad new_ad(const config::Config& config, const std::string& type) {
  return {{"MyType", type},
          {"GlideinMyType", type},
          {"GlideinWMSVersion", "Glidepath " GLIDEPATH_VERSION ""s},
          {"GlideFrontendName", config.name},
          {"GlideFrontendHAMode", "master"s}};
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
  append_attributes(text, "", new_ad(config, of_an_entry));
  append_attributes(text, "",
                    {{"GlideClientName", group.client_name},
                     {"GlideGroupName", group.name},
                     // The last two are misnamed in GlideinWMS, and dashboards follow it.
                     {"GlideClientMatchingGlideinCondorExpr", group.match.text()},
                     {"GlideClientConstraintJobCondorExpr", group.jobs.text()},
                     {"GlideClientMatchingInternalPythonExpr", group.entries.text()},
                     {"GlideClientConstraintFactoryCondorExpr", config.staging->start}});
  append_attributes(text, "GlideClientConfig", configured_limits(config, group));
  return text;
}

std::string name_of(const config::Group& group, const EntryPlan& plan) {
  return plan.entry->id.name + '@' + group.client_name;
}

void append_counters(std::string& text, const ClientCounters& counters) {
  for (const auto& [name, value] : std::views::zip(all_values<FactoryCounter>, counters.values)) {
    if (value) std::ignore = append_attribute(text, "GlideFactoryMonitor", to_string(name), *value);
  }
}

void append_request(std::string& text, const config::Group& group, const EntryDecision& decision) {
  const auto& plan = *decision.plan;
  append_attributes(text, "",
                    {{"Name", name_of(group, plan)},
                     {"GlideFactoryName", plan.entry->id.name},
                     {"GLIDEIN_In_Downtime", plan.down ? "True"s : "False"s}});
  append_attributes(
      text, "GlideClientMonitorGlideins",
      {{"RequestIdle", decision.not_sent ? 0 : plan.size.idle}, {"RequestMaxRun", decision.sent().max}});
  for (const auto& limit : plan.size.limits_triggered) {
    const bool curb = limit.effect == TriggeredLimit::Effect::curb;
    const auto figures =
        fmt::format("count={}, {}={}", limit.count, curb ? "curb" : "limit", limit.threshold);
    append_attributes(text, curb ? "GlideClientCurb" : "GlideClientLimit",
                      {{std::string(limit.name()), figures}});
  }
}

void append_jobs(std::string& text, const config::Group& group, const EntryCounts& counts) {
  const auto& jobs = counts.jobs;
  const auto share = jobs.idle.proportional();
  append_attributes(text, "GlideClientMonitorJobs",
                    {{"Idle", share},
                     {"IdleMatching", jobs.idle.jobs()},
                     {"IdleEffective", std::max<Count>(share - counts.slots.idle, 0)},
                     {"IdleOld", jobs.old.proportional()},
                     {"IdleUnique", jobs.idle.jobs_only_here()},
                     {"Running", jobs.running},
                     {"RunningHere", jobs.running_here},
                     {"RunningMax", group.limits.max_running_per_entry}});
}

Ad frontend_ad(const Decisions& decisions, const Snapshot& snapshot, Duration cycle_time) {
  const auto& config = *decisions.config;
  auto ad = new_ad(config, of_the_frontend);
  ad.set("Name", config.name);
  ad.set("GlideFrontendGroups",
         fmt::format("{}", fmt::join(config.groups | std::views::transform(&config::Group::name), ",")));
  ad.set("GlideinPerfMetric_frontend_iteration", std::chrono::duration<double>(cycle_time).count());
  JobCounts jobs;
  for (const auto& [group, plan, entries] : decisions.groups) {
    if (plan->visibility == Visibility::blind || !snapshot.has_all_jobs_of(*group)) return ad;
    jobs += plan->jobs.counts;
  }
  add_prefixed(ad, "GlideFrontend_IdleJobs_",
               {{"Total", jobs.idle}, {"600", jobs.idle_10m}, {"3600", jobs.idle_1h}});
  return ad;
}

/// Twenty groups repeat each entry's hundred attributes, so those are written and digested once.
struct SharedLines {
  explicit SharedLines(std::string lines)
      : digest(Digest().add(lines)), text(std::make_shared<std::string>(std::move(lines))) {}

  Digest digest;
  std::shared_ptr<const std::string> text;
};

}  // namespace

OurAds our_monitoring_ads(const std::string& frontend, std::string collector) {
  // Any pilot can put an ad here, so nothing that is read of one may be an expression.
  return {.collector = std::move(collector),
          .constraint = fmt::format("{} && ({} || {}) && {} && {} && GlidepathPublication =!= undefined",
                                    condor::is_written_as("GlideFrontendName", frontend),
                                    condor::is_written_as("MyType", of_an_entry),
                                    condor::is_written_as("MyType", of_the_frontend),
                                    condor::is_simple("Name"), condor::is_simple("GlidepathPublication")),
          .types = {of_an_entry, of_the_frontend},
          .update_command = "UPDATE_AD_GENERIC",
          .invalidate_command = "INVALIDATE_ADS_GENERIC",
          .identity = std::nullopt};
}

// Where an ad has an attribute twice, the later line counts.
std::vector<AdText> encode_monitoring_ads(const Decisions& decisions, const Snapshot& snapshot,
                                          Duration cycle_time, const SentAds& sent) {
  std::vector<AdText> ads;
  std::string lines;
  append_attributes(lines, "", frontend_ad(decisions, snapshot, cycle_time));
  ads.push_back({.version = {decisions.config->name, Digest().add(lines).value()}, .own_lines = lines});

  std::unordered_map<const Entry*, SharedLines> descriptions;
  for (const auto& [group, plan, entries] : decisions.groups) {
    const SharedLines of_group(describe_group(*decisions.config, *group));
    // An ad cannot mark a figure as a lower bound.
    const bool has_all_jobs = snapshot.has_all_jobs_of(*group);
    const bool has_all_slots = snapshot.has_all_slots_of(*group);
    for (const auto& decision : entries) {
      const auto& each = *decision.plan;
      const auto& [id, ad] = *each.entry;
      if (!descriptions.contains(each.entry.get()))
        descriptions.emplace(each.entry.get(), describe_entry(ad));
      const auto& of_entry = descriptions.at(each.entry.get());
      lines.clear();
      if (const auto factory = snapshot.factories.find(id.collector); factory != snapshot.factories.end())
        append_counters(lines, factory->second->client_status(group->client_name, id.name).counters);
      append_request(lines, *group, decision);
      if (each.counts && has_all_jobs) append_jobs(lines, *group, *each.counts);
      if (each.counts && has_all_slots)
        append_attributes(lines, "GlideClientMonitor", slot_statistics(each.counts->slots));
      auto& text = ads.emplace_back(
          AdVersion{name_of(*group, each), Digest(of_entry.digest).add(of_group.digest).add(lines).value()});
      if (sent.holds(text.version)) continue;
      text.shared_lines = {of_entry.text, of_group.text};
      text.own_lines = lines;
    }
  }
  return ads;
}

}  // namespace glidepath::publish
