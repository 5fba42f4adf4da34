#pragma once

#include <span>
#include <vector>

#include "demand/free_slots.hpp"
#include "demand/packing/site.hpp"

namespace glidepath::demand::packing {

/// For each kind, the entries whose slots it passes over although they fit, as its Requirements may make it.
///
/// Reads each site's `before`, and writes to its `after`. It learns only if the view teaches.
std::vector<EntrySet> find_refusals(const View& view, const Census& census, std::span<const JobKind> kinds,
                                    std::span<Site> sites, SlotMatcher& matcher);

}  // namespace glidepath::demand::packing
