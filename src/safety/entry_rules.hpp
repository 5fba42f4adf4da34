#pragma once

#include <optional>
#include <vector>

#include "model/plan.hpp"
#include "model/reason.hpp"
#include "model/source.hpp"

/// The rules that look at one entry alone. Each needs the entry's counts.
namespace glidepath::safety {

/// Rule R10: reasons to remove nothing here.
std::vector<Reason> entry_blockers(const EntryPlan& plan);

/// Rule R6: the reason, if any, why a proposed ALL may go no further than IDLE.
std::optional<Reason> why_not_all(const EntryPlan& plan, const config::Group& group,
                                  bool a_schedd_is_ignored);

}  // namespace glidepath::safety
