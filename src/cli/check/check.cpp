#include <fmt/ranges.h>

#include <algorithm>

#include "cli/check/ha.hpp"
#include "cli/check/requests.hpp"
#include "cli/check/setup.hpp"
#include "cli/check/stage.hpp"
#include "cli/check/tiers.hpp"
#include "cli/commands.hpp"
#include "config/staging.hpp"
#include "daemon/control_protocol.hpp"
#include "daemon/dry_run.hpp"
#include "publish/credentials/credential_set.hpp"
#include "publish/stage/stage.hpp"

namespace glidepath::cli {
namespace {

using Kind = SourceId::Kind;

void warn_of_unread_schedds(const config::Config& config, const Pool& pool, Findings& findings) {
  const auto read = config.schedds();
  for (const auto& [name, ad] : pool.schedds) {
    if (ad.idle_jobs == 0 || ad.excluded || read.include(name)) continue;
    findings.warn(
        "schedd " + name,
        fmt::format("holds {} idle jobs, and no group reads it; add it to pool.schedds if they should "
                    "get pilots",
                    ad.idle_jobs));
  }
}

void check_answer(const config::Config& config, const SourceId& source, const safety::SourceReply& snapshot,
                  Findings& findings) {
  if (const auto* pool = std::get_if<PoolPtr>(&snapshot)) {
    const auto slots = std::ranges::count_if((*pool)->slots,
                                             [](const auto& each) { return !each.second.reports_failure(); });
    findings.ok(source.label(), fmt::format("{}{} slots, {} schedds", (*pool)->young ? "at least " : "",
                                            slots, (*pool)->schedds.size()));
    warn_of_unread_schedds(config, **pool, findings);
  } else if (const auto* queue = std::get_if<QueuePtr>(&snapshot)) {
    JobCounts jobs;
    for (const auto& shape : (*queue)->shapes) jobs += shape.counts;
    findings.ok(source.label(), fmt::format("{} idle and {} running jobs", jobs.idle, jobs.running));
  } else if (const auto* factory_ads = std::get_if<FactoryAdsPtr>(&snapshot)) {
    const auto& identity = config.factory(source.name).identity;
    if ((*factory_ads)->entries.empty()) {
      findings.fail(source.label(), fmt::format("offers no entry under the identity {}", identity),
                    "correct `identity`, or ask whether the Factory is running");
    } else {
      findings.ok(source.label(),
                  fmt::format("{} entries from {}", (*factory_ads)->entries.size(), identity));
    }
  } else if (source.kind == Kind::publishing) {
    findings.ok(source.label(), "lets us publish as " + config.factory(source.name).my_identity);
  }
}

void check_sources(const cycle::Status& report, Findings& findings) {
  const auto& config = *report.config;
  std::vector<std::string> unreadable;
  for (const auto& [source, status] : report.sources) {
    const auto* failure = status.failure();
    if (const auto* proof = status.proof()) {
      check_answer(config, source, proof->snapshot, findings);
    } else if (failure == nullptr) {
      if (source.kind == Kind::schedd)
        findings.fail(source.label(), "cannot be located without the pool collector");
    } else if (status.ignored) {
      findings.warn(source.label(), "is ignored, and failing: " + failure->detail);
    } else {
      findings.fail(source.label(), fmt::format("{}: {}", to_string(failure->kind), failure->detail),
                    failure->remedy);
      if (source.kind == Kind::schedd && !config.schedds().names.contains(source.name)) {
        unreadable.push_back(Value(source.name).literal());
      }
    }
  }
  if (unreadable.empty()) return;
  const auto& already = config.pool.exclude_schedds.text();
  findings.warn(
      "pool",
      fmt::format("if we are not meant to read those schedds, set exclude_schedds: {}member(Name, {{{}}})",
                  already == "false" ? "" : fmt::format("({}) || ", already), fmt::join(unreadable, ", ")));
}

void check_groups(const cycle::Status& report, Findings& findings) {
  for (const auto& [of, plan, entries] : report.decisions->groups) {
    const auto& group = *of;
    if (plan->visibility == Visibility::blind) {
      findings.fail("group " + group.name, "is blind: it needs the pool collector and at least one schedd");
    } else if (plan->entries.empty()) {
      findings.warn("group " + group.name, "has no entry: `entries` selects none");
    } else {
      const bool sees_all = report.input->snapshot.has_all_jobs_of(group);
      findings.ok("group " + group.name, fmt::format("{} entries, {}{} idle jobs", plan->entries.size(),
                                                     sees_all ? "" : "at least ", plan->jobs.counts.idle));
    }
  }
}

/// Returns what it told, so that the cycle's warnings do not repeat it.
Warnings check_credentials(const cycle::Status& report, Findings& findings) {
  credentials::TokenCache minted;
  credentials::CredentialSet credential_set(*report.config, report.now.unix_time, report.commands, minted);
  auto told = credential_set.warnings();
  if (!std::ranges::contains(told, Warning::Kind::credential_unusable, &Warning::kind))
    findings.ok("credentials", "all are readable and valid");
  for (const auto& each : told) {
    if (each.kind == Warning::Kind::credential_unusable) {
      findings.fail("credentials", each.text);
    } else {
      findings.warn("credentials", each);
    }
  }
  return told;
}

}  // namespace

ExitCode check(const Invocation& invocation, bool offline) {
  Findings findings;
  findings.ok("configuration", invocation.config_file.string());
  if (offline) {
    for (const auto& refusal : credentials::foreseen_refusals(*invocation.config))
      findings.warn("credentials", refusal);
    return findings.print(invocation.json);
  }

  const auto report = daemon::dry_run(invocation.config, cycle::Mode::check);
  if (!report) return give_up(report.error());
  check_sources(*report, findings);
  check_groups(*report, findings);
  check_tiers(*report, findings);
  check_requests(*report, findings);
  check_other_instances(*report, findings);
  const auto told = check_credentials(*report, findings);
  check_setup(*report, findings);
  const bool running = daemon::service_is_running(report->config->state_dir);
  check_stage(*report->config, running, findings);
  for (const auto& warning : report->warnings) {
    if (!std::ranges::contains(told, warning)) findings.warn("cycle", warning);
  }
  if (!running) propose_start(invocation, findings);
  return findings.print(invocation.json);
}

}  // namespace glidepath::cli
