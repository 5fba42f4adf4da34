#pragma once

#include <optional>

#include "model/decision.hpp"

/// Rule R12: a group removes only its own surplus.
///
/// A Factory compares each request with the queue of the whole security class, and takes the difference from
/// that request's own pilots. Left alone, it would remove and resubmit one group's pilots for another's.
namespace glidepath::safety {

/// The reason, if the Factory's count shows that a removal at this level has nothing of the group's to take.
std::optional<Reason> why_no_surplus(const EntryDecision& decision, Removal level, const config::Group& group,
                                     const Snapshot& snapshot);

/// Widens the margin of each permitted removal, but for a drain's, by the pilots that our other groups of the
/// same security class have queued there. Where the Factory gives no count, a group's request stands for it.
void cover_other_groups(Decisions& decisions, const Snapshot& snapshot);

}  // namespace glidepath::safety
