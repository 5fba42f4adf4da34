#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "snapshot/offers.hpp"
#include "snapshot/pool.hpp"
#include "snapshot/queue.hpp"
#include "util/time.hpp"

namespace glidepath::demand {

/// How much of its world a group can see.
enum class View : std::uint8_t {
  full,
  partial,  // Some of its schedds are failing.
  blind,    // The pool collector is, or all of its schedds.
};

/// The proven answers that one cycle works from, shared by all groups.
struct Sight {
  PoolPtr pool;                                // Null while it fails.
  std::map<std::string, QueuePtr> queues;      // Likewise, for every schedd that counts.
  std::map<std::string, OffersPtr> factories;  // Only those that answer.

  [[nodiscard]] View view_of(const config::Group& group) const {
    bool some = false;
    bool all = true;
    for (const auto& [schedd, queue] : queues) {
      if (!group.schedds.include(schedd)) continue;
      some |= queue != nullptr;
      all &= queue != nullptr;
    }
    if (!pool || !some) return View::blind;
    return all ? View::full : View::partial;
  }
};

}  // namespace glidepath::demand
