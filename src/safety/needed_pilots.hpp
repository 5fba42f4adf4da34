#pragma once

#include <vector>

#include "model/decision.hpp"

/// Rule R13: queued pilots that waiting jobs could fill stay.
///
/// A policy's request can fall for many reasons, and most are beliefs: that a site is sick, or that another
/// will be quicker. So this looks only at the jobs, the entry's ad and the operator's limits.
namespace glidepath::safety {

/// Whether the proposal is a drain, or the removal that the operator has configured.
bool is_operators_word(const Proposal& proposal, const config::Group& group);

/// For each of the group's entries where its policy would remove pilots, how many of the queued ones must
/// stay.
std::vector<Count> needed_pilots(const GroupDecision& decision, const Snapshot& snapshot);

}  // namespace glidepath::safety
