#pragma once

#include <span>

#include "demand/outlook.hpp"
#include "demand/packing/limits.hpp"

namespace glidepath::demand::packing {

/// What became of one kind's waiting jobs before any pilot was planned.
struct KindFate {
  const JobKind* kind;
  const Prospects* prospects = nullptr;  // Before refusals and limits. Null if they were not looked at.
  Placed placed{};
};

JobOutlook outlook_of(std::span<const KindFate> fates, std::span<const EntrySupply> entries,
                      const Limits& limits, PilotJudge& judge);

}  // namespace glidepath::demand::packing
