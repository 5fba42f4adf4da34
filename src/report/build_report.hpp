#pragma once

#include "cycle/status.hpp"
#include "report/observations.hpp"
#include "report/status_report.hpp"

namespace glidepath::report {

enum class Detail : std::uint8_t {
  full,
  brief,  // No entries and only short lists, so it stays small whatever the pool's size.
};

/// The status, and what only the metrics give.
struct Report : StatusReport {
  health::Problems problems{};  // Also those at entries that have no row.
  cycle::RequestCounts traffic{};
  std::vector<JobRow> job_rows{};
  JobsByGroup jobs_by_group{};
};

Report build_report(const cycle::Status& status, Detail detail = Detail::full,
                    const Observations& observed = {});

/// Only the time and the groups' figures. The chart needs those of every cycle, whether or not anyone asks
/// for more.
StatusReport group_figures(const cycle::Status& status);

/// The status must have decisions. With an `owner`, it counts only that one's jobs.
JobsReport build_jobs_report(const cycle::Status& status, const Observations& observed,
                             const std::optional<std::string>& owner);

// Its parts.

ReasonReport reason_report(const Reason& reason);
GateReport gate_report(const std::vector<Reason>& reasons);

/// From the jobs' verdicts, the sources and the groups' rows, after a cycle that `followed` at those
/// Factories.
Headline headline_of(const Report& status, const std::set<std::string>& followed);
Headline headline_of_follower(const HaReport& ha);

/// With its rows whatever the detail, though brief ones have only their figures.
GroupReport group_report(const cycle::Status& status, const GroupDecision& decision,
                         const Observations& observed, const health::Problems& problems, Detail detail);

/// Such as "by its Factory: cooling".
std::string why_down(const EntryPlan& plan);

/// Null if the request is in none.
const config::Tier* tier_of(const config::Config& config, const EntryPlan& plan);

std::vector<std::string> failing_factories(const config::Group& group, const Snapshot& snapshot);

}  // namespace glidepath::report
