#pragma once

#include "report/accounting/live_pilots.hpp"

namespace glidepath::accounting {

/// Adds the cores and GPUs that running jobs hold in our pilots to their owners and their projects.
void add_job_claims(const Snapshot& snapshot, LivePilots& pilots, Accounts& accounts);

}  // namespace glidepath::accounting
