#pragma once

#include "base/classad/value.hpp"
#include "config/config.hpp"

namespace glidepath::stage {

/// The settings that travel in a group's requests, named without the `GlideinParam` prefix.
Ad request_parameters(const config::Config& config, const config::Group& group);

}  // namespace glidepath::stage
