#pragma once

#include <span>

#include "demand/limit_checks.hpp"
#include "demand/packing/entry_supply.hpp"

namespace glidepath::demand::packing {

/// Turns the pilots planned at an entry into its request, with the steps that led there.
SizedEntry request_for(EntrySupply entry, std::span<const LimitCheck> checks, const config::Group& group);

}  // namespace glidepath::demand::packing
