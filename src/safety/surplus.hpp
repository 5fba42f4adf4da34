#pragma once

#include <optional>

#include "model/decision.hpp"

/// Rule R12: a group removes only its own surplus.
///
/// A Factory compares each request with the queue of the whole security class, and takes the difference from
/// that request's own pilots. Left alone, it would remove and resubmit one group's pilots for another's.
namespace glidepath::safety {

/// How many requests ask for the whole of the group's plan at the entry: one, unless each credential does.
Count copies_of_request(const config::Group& group, const EntryId& entry, const Snapshot& snapshot);

/// The group's pilots that a removal at this level would take. Nothing if the Factory gives no count.
std::optional<Count> surplus_of(const EntryDecision& decision, Removal level, Count copies);

Reason no_surplus(const EntryDecision& decision, Count copies);

/// Widens the margin of each permitted removal, but for a drain's, by the pilots that our other groups of the
/// same security class have queued there. Where the Factory gives no count, a group's request stands for it.
void cover_other_groups(Decisions& decisions, const Snapshot& snapshot);

}  // namespace glidepath::safety
