#pragma once

#include <map>
#include <string>
#include <utility>

#include "model/plan.hpp"

namespace glidepath::report {

struct EntryUse {
  Count slots = 0;
};

/// Our pilots' slots, by group and full entry name. Unlike a plan it has every entry, selected or not.
using PoolUse = std::map<std::pair<std::string, std::string>, EntryUse>;

/// Nothing while the pool collector fails, or is too young to have all slots.
std::optional<PoolUse> pool_use(const Snapshot& snapshot, const config::Config& config);

/// The group in `<frontend>.<group>`, if the frontend is ours.
std::optional<std::string> group_of_client(const std::string& client, const config::Config& config);

}  // namespace glidepath::report
