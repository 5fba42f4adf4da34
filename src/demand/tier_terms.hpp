#pragma once

#include <optional>

#include "model/plan.hpp"

namespace glidepath::demand {

/// Nothing if the entry is in no tier for this group. `seen` may show that its pilots have more cores than it
/// states.
std::optional<TierTerms> tier_terms(const config::Config& config, const config::Group& group, const Ad& entry,
                                    const SeenPilots& seen);

}  // namespace glidepath::demand
