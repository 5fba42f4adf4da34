#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "cli/check_setup.hpp"
#include "cli/commands.hpp"
#include "cli/control.hpp"
#include "cli/survey.hpp"
#include "credentials/wallet.hpp"
#include "http/fetch.hpp"
#include "stage/stage.hpp"

namespace glidepath::cli {
namespace {

using Kind = safety::SourceId::Kind;

void check_answer(const config::Config& config, const safety::SourceId& source,
                  const safety::Snapshot& snapshot, Findings& findings) {
  if (const auto* pool = std::get_if<PoolPtr>(&snapshot)) {
    findings.ok(source.label(),
                fmt::format("{} slots, {} schedds", (*pool)->slots.size(), (*pool)->schedds.size()));
  } else if (const auto* queue = std::get_if<QueuePtr>(&snapshot)) {
    JobCounts jobs;
    for (const auto& shape : (*queue)->shapes) jobs += shape.counts;
    findings.ok(source.label(), fmt::format("{} idle and {} running jobs", jobs.idle, jobs.running));
  } else if (const auto* offers = std::get_if<OffersPtr>(&snapshot)) {
    const auto& identity = config.factory(source.name).identity;
    if ((*offers)->entries.empty()) {
      findings.fail(source.label(), fmt::format("offers no entry under the identity {}", identity),
                    "correct `identity`, or ask whether the Factory is running");
    } else {
      findings.ok(source.label(), fmt::format("{} entries from {}", (*offers)->entries.size(), identity));
    }
  } else if (source.kind == Kind::publishing) {
    findings.ok(source.label(), "lets us publish as " + config.factory(source.name).my_identity);
  }
}

void check_sources(const service::Report& report, Findings& findings) {
  const auto& config = *report.config;
  std::vector<std::string> unreadable;
  for (const auto& [source, standing] : report.sources) {
    const auto* failure = standing.failure();
    if (const auto* proof = standing.proof()) {
      check_answer(config, source, proof->snapshot, findings);
    } else if (failure == nullptr) {
      if (source.kind == Kind::schedd)
        findings.fail(source.label(), "cannot be located without the pool collector");
    } else if (standing.ignored) {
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

void check_groups(const service::Report& report, Findings& findings) {
  for (const auto& [group, plan] : std::views::zip(report.config->groups, report.decisions->plans)) {
    if (plan->view == demand::View::blind) {
      findings.fail("group " + group.name, "is blind: it needs the pool collector and at least one schedd");
    } else if (plan->entries.empty()) {
      findings.warn("group " + group.name, "has no entry: `entries` selects none");
    } else {
      findings.ok("group " + group.name,
                  fmt::format("{} entries, {} idle jobs", plan->entries.size(), plan->jobs.counts.idle));
    }
  }
}

/// Returns what it told, so that the cycle's warnings do not repeat it.
std::vector<std::string> check_credentials(const service::Report& report, Findings& findings) {
  credentials::TokenCache minted;
  credentials::Wallet wallet(*report.config, report.now.unix_time, report.commands, minted);
  const auto problems = wallet.problems();
  if (problems.empty()) findings.ok("credentials", "all are readable and valid");
  auto told = wallet.warnings();
  for (const auto& each : told) {
    if (std::ranges::contains(problems, each)) {
      findings.fail("credentials", each);
    } else {
      findings.warn("credentials", each);
    }
  }
  return told;
}

void check_stage(const config::Config& config, bool running, Findings& findings) {
  const auto subject = "stage " + config.stage.url;
  if (config.stage.listen && !running) {
    return findings.warn(subject, "not tried: the service serves it, and is not running");
  }
  if (!config.stage.url.starts_with("http://"))
    return findings.warn(subject, "not tried: only http:// can be");

  // The newest description on disk is the one that new requests name.
  std::optional<std::filesystem::directory_entry> newest;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(config.stage.dir, error)) {
    if (!file.path().filename().string().starts_with("description.")) continue;
    if (!newest || file.last_write_time(error) > newest->last_write_time(error)) newest = file;
  }
  if (!newest) return findings.warn(subject, "not tried: nothing is staged yet; run `glidepath stage`");

  const auto served =
      http::fetch(fmt::format("{}/{}", config.stage.url, newest->path().filename().string()), Seconds{10});
  if (served && served == read_file(newest->path(), 1U << 20U))
    return findings.ok(subject, "serves stage.dir");
  findings.fail(subject, served ? "serves other content than stage.dir holds" : served.error(),
                "make stage.url reach stage.dir, or no pilot will start");
}

}  // namespace

ExitCode check(const Invocation& invocation, bool offline) {
  Findings findings;
  findings.ok("configuration", invocation.config_file.string());
  if (offline) return findings.print(invocation.json);

  const auto report = survey(invocation.config, service::Mode::check);
  if (!report) return give_up(report.error());
  check_sources(*report, findings);
  check_groups(*report, findings);
  const auto told = check_credentials(*report, findings);
  check_setup(*report, findings);
  const bool running = fetch_status(report->config->state_dir).has_value();
  check_stage(*report->config, running, findings);
  for (const auto& warning : report->warnings) {
    if (!std::ranges::contains(told, warning)) findings.warn("cycle", warning);
  }
  if (!running) propose_start(invocation, findings);
  return findings.print(invocation.json);
}

}  // namespace glidepath::cli
