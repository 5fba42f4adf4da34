#pragma once

#include "model/ledger.hpp"

namespace glidepath::demand {

/// How the budget of a tier that has one stands, before anything is committed. It is never `exhausted`, which
/// depends on the pilots' prices. With no `spending`, nothing has been spent.
BudgetStanding budget_standing(const config::Tier& tier, const Spending* spending, UnixTime now);

}  // namespace glidepath::demand
