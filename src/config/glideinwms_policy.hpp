#pragma once

#include <algorithm>

#include "config/sizing.hpp"

namespace glidepath::config {

/// The policy that gives the GlideinWMS Frontend's numbers.
inline Policy glideinwms_policy() {
  return *std::ranges::find_if(all_values<Policy>, [](Policy policy) {
    return Sizing{.policy = policy}.traits().unlike_glideinwms.empty();
  });
}

}  // namespace glidepath::config
