#pragma once

#include <span>
#include <string>

#include "model/plan.hpp"

/// The figures in our ads that only monitoring reads.
namespace glidepath::publish {

/// The GlideinMonitor values, without that prefix, for the request of `credentials[index]`.
Ad request_statistics(const EntryCounts& seen, std::span<const std::string> credentials, std::size_t index);

/// The seven Glideins values.
Ad slot_statistics(const SlotCounts& slots);

/// The GlideinConfig values, without that prefix.
Ad configured_limits(const config::Config& config, const config::Group& group);

/// Copies each attribute of `from` into `to`, with `prefix` before its name.
void add_prefixed(Ad& to, std::string_view prefix, const Ad& from);

}  // namespace glidepath::publish
