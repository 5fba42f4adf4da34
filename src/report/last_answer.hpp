#pragma once

#include "base/files.hpp"
#include "report/observations.hpp"

namespace glidepath::report {

/// The latest recorded cycle in which the Factory collector answered, for one that has failed since the
/// start.
std::optional<Observations::LastAnswer> last_recorded_answer(const Path& state_dir,
                                                             const std::string& collector);

}  // namespace glidepath::report
