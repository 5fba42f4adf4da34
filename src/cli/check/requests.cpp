#include "cli/check/requests.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/running_service.hpp"
#include "daemon/control_protocol.hpp"

namespace glidepath::cli {
namespace {

/// An entry without a request draws a warning. A whole Factory without one is of no use.
void check_some_are_made(const cycle::Status& report, const std::string& collector, Findings& findings) {
  std::optional<std::string> why_none;
  for (const auto& group : report.decisions->groups) {
    for (const auto& entry : group.entries) {
      if (entry.id().collector != collector) continue;
      if (!entry.not_sent || group.plan->visibility == Visibility::blind) return;
      if (!why_none) why_none = entry.not_sent;
    }
  }
  if (why_none) findings.fail("factory " + collector, "would get no request: " + *why_none);
}

/// Only the service has watched for long enough to tell. Returns whether it has found anything.
bool check_submissions(const report::StatusReport& service, bool runs_this_file, const std::string& collector,
                       Findings& findings) {
  std::vector<health::Problem> ignored;
  bool has_pilots = false;
  for (const auto& group : service.groups) {
    for (const auto& row : group.selected_entries()) {
      if (row.factory != collector) continue;
      has_pilots |= row.pilots && row.pilots->idle + row.pilots->running > 0;
      std::ranges::copy_if(row.problems, std::back_inserter(ignored),
                           [](const auto& each) { return each.name == health::ProblemKind::not_submitted; });
    }
  }
  if (ignored.empty()) return false;
  const auto& [name, since, detail, remedy] = *std::ranges::min_element(ignored, {}, &health::Problem::since);
  const auto text =
      fmt::format("{} for {} since {}{}: {}", name, counted(std::ssize(ignored), "request"), since,
                  runs_this_file ? "" : ", under the service's older configuration", detail);
  if (runs_this_file && !has_pilots) {
    findings.fail("factory " + collector, text, remedy);
  } else {
    findings.warn("factory " + collector, text, remedy);
  }
  return true;
}

/// A collector takes a request whatever its security name. Only the Factory's report on it shows acceptance.
void check_acknowledgements(const FactoryAds& ads, const std::string& collector, Findings& findings) {
  Count standing = 0;
  Count acknowledged = 0;
  for (const auto& client : ads.clients | std::views::values) {
    if (client.published_requests == 0) continue;
    ++standing;
    if (client.pilots || client.unreadable) ++acknowledged;
  }
  const auto subject = "factory " + collector;
  if (standing == 0) {
    findings.warn(subject, "security name not tried: that takes a running service's request");
  } else if (acknowledged == standing) {
    findings.ok(subject, "has acknowledged our " + counted(standing, "request"));
  } else {
    findings.warn(subject,
                  fmt::format("has not acknowledged {} of our {}", standing - acknowledged,
                              counted(standing, "request")),
                  "a Factory takes about five minutes; after that, ask its operators whether it accepts our "
                  "security name, identity, security class and credential");
  }
}

}  // namespace

void check_requests(const cycle::Status& report, Findings& findings) {
  const auto service = daemon::status_if_running(report.config->state_dir).value_or(std::nullopt);
  const bool runs_this_file = service && runs_with(*service, *report.config);
  for (const auto& [collector, ads] : report.input->snapshot.factories) {
    // Those faults have their own lines.
    if (ads->entries.empty() ||
        report.sources.at({SourceId::Kind::publishing, collector}).failure() != nullptr)
      continue;
    check_some_are_made(report, collector, findings);
    if (!service || !check_submissions(*service, runs_this_file, collector, findings))
      check_acknowledgements(*ads, collector, findings);
  }
}

}  // namespace glidepath::cli
