#pragma once

#include "condor/processes.hpp"
#include "config/load.hpp"

namespace glidepath::cli {

/// Fills in what the configuration leaves to this host's HTCondor: the pilots' trust domain.
Result<config::ConfigPtr> with_host_defaults(config::ConfigPtr config, condor::Processes& processes);

}  // namespace glidepath::cli
