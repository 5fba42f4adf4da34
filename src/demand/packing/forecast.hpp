#pragma once

#include <span>
#include <vector>

#include "demand/job_kinds.hpp"

namespace glidepath::demand::packing {

/// For each kind, the jobs that will need room by the time that a pilot asked for now has joined: those that
/// wait, and those expected to arrive, less those that will take the place of one that ends.
///
/// `staying` is the share of ending jobs whose place can be taken. With no `elapsed` time the rates stand.
std::vector<double> jobs_needing_room(std::span<const JobKind> kinds, double staying, Seconds elapsed,
                                      const LearnedOfGroup& before, LearnedOfGroup& after);

}  // namespace glidepath::demand::packing
