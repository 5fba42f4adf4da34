#pragma once

#include <nlohmann/json.hpp>

#include "config/load.hpp"
#include "model/operator_orders.hpp"
#include "model/snapshot.hpp"

/// Turns a recorded scenario into the planner's inputs, through the product's own readers.
/// Each throws on input that is not a scenario.
namespace glidepath::conformance {

using nlohmann::json;

config::ConfigPtr config_of(const json& scenario);

/// `world` holds the schedds, slots and entries that stand in this cycle.
Snapshot sight_of(const json& environment, const config::Config& config, UnixTime now);

Orders orders_of(const json& scenario, const json& cycle);

}  // namespace glidepath::conformance
