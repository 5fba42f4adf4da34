#pragma once

#include <optional>
#include <vector>

#include "demand/plan.hpp"
#include "safety/source.hpp"

/// The rules that look at one entry alone. Each needs the entry's evidence.
namespace glidepath::safety {

/// Rule R10: reasons to remove nothing here.
std::vector<Reason> doubts_about(const demand::EntryPlan& plan);

/// Rule R6: the reason, if any, why a proposed ALL may go no further than IDLE.
std::optional<Reason> objection_to_all(const demand::EntryPlan& plan, bool a_schedd_is_ignored);

}  // namespace glidepath::safety
