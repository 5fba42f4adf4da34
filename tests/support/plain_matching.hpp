#pragma once

#include "demand/matching.hpp"

namespace glidepath::testing {

/// The reference for demand::match_jobs: the whole match, evaluated once for each job shape and entry.
demand::Matching match_plainly(const config::Group& group, const Snapshot& snapshot,
                               std::span<const demand::Candidate> candidates);

}  // namespace glidepath::testing
