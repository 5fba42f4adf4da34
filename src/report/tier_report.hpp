#pragma once

#include <vector>

#include "model/decision.hpp"
#include "report/field_types.hpp"

/// The status's `tiers`. Each member is a field of the JSON; see docs/reference/monitoring.md.
namespace glidepath::report {

struct ProviderFigure {
  double spent;
  Timestamp as_of;
};

struct BudgetReport {
  BudgetState state;
  bool faulty;
  std::optional<std::string> detail, remedy;
  std::optional<Timestamp> from, until;
  double amount;
  std::optional<double> spent;
  bool spent_is_lower_bound;
  double committed;
  std::optional<double> left, burn_rate;
  std::optional<bool> lasts;  // To the period's end, at that rate.
  std::optional<Timestamp> runs_out_at, counted_since;
  std::optional<ProviderFigure> provider;
};

struct TierReport {
  std::string name;
  Count entry_count, after_seconds;
  std::optional<double> cores, running_cores, queued_cores;
  bool cores_are_lower_bounds;
  std::optional<Count> max_cores;
  std::optional<BudgetReport> budget;
};

std::vector<TierReport> tier_reports(const Decisions& decisions, const Snapshot& snapshot);

}  // namespace glidepath::report
