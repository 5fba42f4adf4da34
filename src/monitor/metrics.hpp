#pragma once

#include <string>
#include <string_view>

namespace glidepath::monitor {

/// A status in JSON as Prometheus's text format, so that the two cannot disagree. What is null in the
/// one is absent from the other. docs/monitoring.md lists the metrics.
std::string metrics_of(std::string_view status);

/// All that there is to say without a status.
std::string bare_metrics(bool alive);

}  // namespace glidepath::monitor
