#pragma once

#include <string>

#include "report/build_report.hpp"

namespace glidepath::monitor {

/// In Prometheus's text format. What is unknown is absent. docs/reference/monitoring.md lists the metrics.
std::string metrics_of(const report::Report& report, const report::Observations& observed);

/// All that there is to say without a status.
std::string bare_metrics(bool alive);

}  // namespace glidepath::monitor
