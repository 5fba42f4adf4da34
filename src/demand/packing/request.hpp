#pragma once

#include <span>

#include "demand/limit_checks.hpp"
#include "demand/packing/site.hpp"

namespace glidepath::demand::packing {

/// Turns the pilots planned at a site into its request, with the steps that led there.
SizedEntry request_for(Site site, std::span<const LimitCheck> checks, const config::Group& group);

}  // namespace glidepath::demand::packing
