#pragma once

#include <optional>

#include "model/ledger.hpp"
#include "model/snapshot.hpp"

/// The steps that bring a ledger up to a cycle.
namespace glidepath::cycle {

/// Gives each tier an account, charges the time that has passed, and takes in the Factories' counts.
/// `elapsed` is by the monotonic clock, so there is none in the first cycle of a run.
void advance(Spending& spending, const config::Config& config, const Snapshot& snapshot, UnixTime now,
             std::optional<Duration> elapsed);

/// Pilots or requests of ours at an unchecked Factory show that a ledger went missing with the state.
void look_for_an_earlier_run(Spending& spending, const config::Config& config, const Snapshot& snapshot);

}  // namespace glidepath::cycle
