#pragma once

#include "model/decision.hpp"

namespace glidepath::cycle {

/// Notes the requests in a copy of the ledger, and gives each tier's standing. Whatever was planned, it first
/// lowers a request to what its tier has room for and, under a budget, to what the stored ledger reserves.
void keep_within_tiers(Decisions& decisions, const Snapshot& snapshot, UnixTime now);

/// A tier only stops the asking. What a request that it lowered no longer covers is no surplus.
void spare_pilots_held_back(Decisions& decisions);

}  // namespace glidepath::cycle
