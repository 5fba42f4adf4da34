#pragma once

#include <string>
#include <vector>

#include "config/limits.hpp"
#include "demand/census.hpp"

namespace glidepath::demand {

/// A limit that stopped a request, or a curb that halved it.
struct Restraint {
  std::string name;  // As GlideinWMS reports it, such as CurbIdleGlideinsPerEntry.
  Count count;
  Count threshold;
};

struct Need {
  Count pilots_for_idle_jobs;
  Count pilots_for_old_jobs;
  Count pilots_running_jobs;
  SlotTotals slots;
};

/// The steps from a need to a size, kept for `explain`.
struct Working {
  Count demand = 0;        // In pilots, and at least the group's minimum.
  Count unserved = 0;      // Less the idle slots.
  Count unserved_old = 0;  // The same for jobs that have waited ten minutes.
  Count room = 0;          // What the tightest limit leaves of `unserved`.
  const char* tightest = nullptr;
  Count ramped = 0;
  Count reserve = 0;
  Count capped = 0;  // Before any curb.
};

struct Size {
  Count idle = 0;  // Before it is shared among credentials, and capped by each one's maximum.
  Count max = 0;
  std::vector<Restraint> restraints{};
  Working working{};
};

/// How many pilots to keep queued at one entry, and how many to allow in all.
Size size_request(const Need& need, const PoolTotals& pool, const config::GroupLimits& group,
                  const config::FrontendLimits& frontend);

}  // namespace glidepath::demand
