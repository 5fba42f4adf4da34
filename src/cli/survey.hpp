#pragma once

#include <functional>

#include "service/ledger.hpp"

namespace glidepath::cli {

/// Runs one cycle of the real actors that publishes and stores nothing.
Result<service::Report> survey(const config::ConfigPtr& config, service::Mode mode,
                               std::function<void(service::CyclePtr)> on_cycle = nullptr);

}  // namespace glidepath::cli
