#pragma once

#include "base/json.hpp"
#include "report/explain/job.hpp"

/// The form of `explain --json` and /api/v1/explain. docs/reference/commands.md lists its fields.
namespace glidepath::explain {

/// Why there is nothing to explain.
std::string no_such_job(const std::string& id);

Json entry_json(const cycle::Cycle& cycle, const Scope& scope);
Json job_json(const cycle::Cycle& cycle, const Scope& scope, const std::string& id, const FoundJobs& found);

/// Takes CLUSTER.PROCESS, or CLUSTER for its first job.
Result<std::string> parse_job_id(std::string_view text);

}  // namespace glidepath::explain
