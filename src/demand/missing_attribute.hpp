#pragma once

#include <optional>
#include <span>

#include "demand/matching.hpp"

/// A misspelt attribute is `undefined`, so a mistake in `jobs` or `match` looks just like an empty queue.
namespace glidepath::demand {

/// Of the attributes that the group's expressions read, those that a job or an entry has now or had `before`.
/// An entry's is named `entry.X`.
AttributeNames attributes_seen(const config::Group& group, const Snapshot& snapshot,
                               std::span<const Candidate> candidates, const AttributeNames& before);

/// Rule R10: finds one if jobs wait, the group selects or matches none, and a clause that turns them away
/// reads an attribute that all of them lack, or that no entry has ever had.
std::optional<MissingAttribute> find_missing_attribute(const config::Group& group, const Snapshot& snapshot,
                                                       std::span<const Candidate> candidates,
                                                       const Matching& matching, const AttributeNames& seen);

}  // namespace glidepath::demand
