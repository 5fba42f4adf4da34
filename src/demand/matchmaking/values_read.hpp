#pragma once

#include <string>

#include "base/classad/evaluator.hpp"

namespace glidepath::demand {

/// The first few attributes that a clause reads, directly or through others. Such as
/// `job.Project = "chemistry", slot.HAS_MATLAB = undefined`.
std::string values_read(const RawAttribute& clause, bool is_the_jobs, Party job, Party slot, UnixTime now);

}  // namespace glidepath::demand
