#pragma once

#include "cli/commands.hpp"
#include "cli/tables.hpp"
#include "report/status_report.hpp"

/// The status as text.
namespace glidepath::cli {

/// What is wrong, then the totals. Lists are cut short until it fits `height`, if there is one.
Lines summary(const report::StatusReport& status, std::size_t width, std::optional<std::size_t> height);

/// The waiting jobs by verdict, in one line.
std::string jobs_heading(const report::JobsSummary& jobs);

/// Each source, and how a failing one fails.
Lines source_list(const report::StatusReport& status, std::size_t width);

/// The downtimes and drains.
Lines order_list(const report::StatusReport& status, std::size_t width);

/// The drains and ignored sources, which a takeover does not carry over.
Lines unshared_order_list(report::StatusReport status, std::size_t width);

/// The lines of a heading, and then those of each tier. Empty if there is none.
std::vector<Lines> tier_table(const report::StatusReport& status, std::size_t width);

/// That table, after what is amiss with any budget.
Lines tier_list(const report::StatusReport& status, std::size_t width);

/// The same figures in words.
std::string tier_summary(const report::TierReport& tier);

/// A table for each group with rows that pass the filter. A plan shows the removals that are proposed.
Lines entry_tables(const report::StatusReport& status, const RowFilter& filter, bool is_plan,
                   std::size_t width);

/// The queued, running and held pilots.
std::array<std::string, 3> pilot_figures(const std::optional<PilotCounts>& pilots);

}  // namespace glidepath::cli
