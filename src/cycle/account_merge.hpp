#pragma once

#include "model/ledger.hpp"

namespace glidepath::cycle {

/// The other instance's ledger, and how far it can be relied on for one tier.
struct PeerLedger {
  const Ledger& ledger;
  bool has_lines;
  bool is_fresh;
  double age;               // The seconds since we heard it.
  bool knows_our_requests;  // It is fresh, and was made after hearing of the last that asked for pilots.
  bool knows_our_doubt;     // Likewise, of our not knowing the balance.
};

/// Takes over what the other instance knows better of one tier. Returns true if that shows that our own
/// account lacks charges.
bool merge_account(Spending& spending, const config::Tier& tier, const FactoryDelays& delays,
                   const PeerLedger& peer);

}  // namespace glidepath::cycle
