#pragma once

#include <set>

#include "model/decision.hpp"

/// When a credential id comes to have pilots, and when the last of them is gone.
namespace glidepath::cycle {

/// Takes over what a publish did. Returns true if an id is new, and so must be stored.
bool note_published(KnownIds& known, const KnownIds& published);

/// Lets one interval pass, and forgets the ids that have no pilot left.
void age(KnownIds& known, const Decisions& decisions);

/// Where pilots that were queued under an earlier id carry the submit token.
std::set<GroupEntry> leaking(const KnownIds& known);

}  // namespace glidepath::cycle
