#pragma once

#include "service/report.hpp"

namespace glidepath::service {

/// Whether every Factory has seen the drain's request, and reports that its pilots are gone.
bool is_finished(const demand::Drain& drain, const Report& report, const demand::Sight& sight);

}  // namespace glidepath::service
