#pragma once

#include <span>
#include <vector>

#include "demand/free_slots.hpp"
#include "demand/packing/entry_supply.hpp"

namespace glidepath::demand::packing {

/// For each kind, the entries whose slots it passes over although they fit, as its Requirements may make it.
///
/// Reads each entry's `before`, and writes to its `after`.
std::vector<EntrySet> find_refusals(const View& view, const PoolPilots& pool_pilots,
                                    std::span<const JobKind> kinds, std::span<EntrySupply> entries,
                                    SlotMatcher& matcher);

}  // namespace glidepath::demand::packing
