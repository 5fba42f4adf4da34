#pragma once

#include "service/ledger.hpp"

namespace glidepath::cli {

/// Runs one cycle of the real actors that publishes and stores nothing.
Result<service::Report> survey(const config::ConfigPtr& config, service::Mode mode);

}  // namespace glidepath::cli
