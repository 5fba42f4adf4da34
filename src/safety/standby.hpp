#pragma once

#include <optional>

#include "safety/health.hpp"

namespace glidepath::safety {

/// Whether a standby should publish. It starts asleep, and a failed query is not an absent primary.
class StandbyWatch {
 public:
  bool update(const Health& health, const config::Standby& standby, Instant now) {
    bool present = false;
    bool unknown = false;
    bool heard = false;
    for (const auto& [source, status] : health.sources()) {
      if (source.kind != SourceId::Kind::factory) continue;
      const auto* proof = status.proof();
      heard |= proof != nullptr;
      present |= proof != nullptr && std::get<FactoryAdsPtr>(proof->snapshot)->primary_present;
      unknown |= proof == nullptr && !status.ignored;
    }
    // The wait gives a live primary time to publish again to a collector that just restarted.
    absent_since_ = present || unknown || !heard ? std::nullopt : std::optional(absent_since_.value_or(now));
    if (present) active_ = false;
    if (absent_since_ && now - *absent_since_ >= standby.takeover_after) active_ = true;
    return active_;
  }

 private:
  bool active_ = false;
  std::optional<Instant> absent_since_;
};

}  // namespace glidepath::safety
