#pragma once

#include <span>

#include "demand/draft.hpp"

namespace glidepath::demand::packing {

/// Plans the pilots of all groups that have a `demand`, and fills in their `sized`: first at the entries in
/// no tier and then tier by tier, and within each group by group. Each turn is for the jobs that no earlier
/// one serves.
void allot_pilots(std::span<Draft* const> drafts);

}  // namespace glidepath::demand::packing
