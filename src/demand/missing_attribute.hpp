#pragma once

#include <optional>
#include <span>

#include "demand/matching.hpp"

/// A misspelt attribute is `undefined`, so a mistake in `jobs` or `match` looks just like an empty queue.
namespace glidepath::demand {

/// Of the job attributes that the group's expressions read, those that a job has now or had `before`.
AttributeNames attributes_seen(const config::Group& group, const Snapshot& snapshot,
                               const AttributeNames& before);

/// Rule R10: finds one if jobs wait, the group selects or matches none, and a clause that turns them away
/// reads an attribute that all of them, or all entries, lack.
std::optional<MissingAttribute> find_missing_attribute(const config::Group& group, const Snapshot& snapshot,
                                                       std::span<const Candidate> candidates,
                                                       const Matching& matching, const AttributeNames& seen);

}  // namespace glidepath::demand
