#pragma once

#include <string>

#include "report/status_json.hpp"

namespace glidepath::monitor {

/// In Prometheus's text format. What is unknown is absent. docs/monitoring.md lists the metrics.
std::string metrics_of(const cycle::Status& status, report::Detail detail,
                       const report::Observations& observed);

/// All that there is to say without a status.
std::string bare_metrics(bool alive);

}  // namespace glidepath::monitor
