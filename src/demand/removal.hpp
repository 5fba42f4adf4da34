#pragma once

#include <cstdint>

#include "config/limits.hpp"
#include "demand/census.hpp"

namespace glidepath::demand {

/// For how many cycles in a row an entry has had…
struct History {
  Count no_idle_jobs = 0;
  Count no_slot_in_use = 0;
  Count no_slots = 0;

  /// After one more cycle. Without every schedd's answer a streak can end, but not grow.
  [[nodiscard]] History after(Count idle_jobs, const SlotTotals& slots, bool saw_every_schedd) const;

  bool operator==(const History&) const = default;
};

/// A removal that the planner would like. Only the gate can turn it into a request.
struct Proposal {
  enum class Cause : std::uint8_t { automatic, configured, drain };

  Removal level = Removal::no;
  Count margin = 0;
  Cause cause = Cause::automatic;
};

Proposal propose_removal(const History& history, const config::RemovalPolicy& policy);

}  // namespace glidepath::demand
