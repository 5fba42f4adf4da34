#pragma once

#include "model/ledger.hpp"

namespace glidepath::demand {

/// How the budget of a tier that has one stands, before anything is committed. It is never `exhausted`, which
/// depends on the pilots' prices. With no `spending`, nothing has been spent.
BudgetStanding budget_standing(const config::Tier& tier, const Spending* spending, UnixTime now);

/// When what is `left` will have gone, and the asking stops. Nothing if that is beyond the period, or
/// unknown.
std::optional<UnixTime> end_at_this_rate(const BudgetStanding& standing, UnixTime now);

}  // namespace glidepath::demand
