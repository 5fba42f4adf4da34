#pragma once

#include "report/explain/explanation.hpp"

namespace glidepath::explain {

/// Runs each group's planner on one job alone to see where it can run, and looks up what the cycle did there.
/// `job` is a queue of that job. Fills in the result's `reasons` and `without`, and returns each group's
/// part.
std::vector<Explanation> go_through_entries(const cycle::Cycle& cycle, const health::Problems& problems,
                                            const Scope& scope, const std::string& schedd,
                                            const QueuePtr& job, JobAnswer& result);

}  // namespace glidepath::explain
