#pragma once

#include <optional>
#include <string>

#include "base/classad/value.hpp"
#include "model/heartbeat.hpp"

/// A heartbeat as a collector holds it. Two releases read each other's during an upgrade, so an attribute
/// keeps its name and its meaning.
namespace glidepath::publish {

inline constexpr const char* heartbeat_type = "GlidepathHeartbeat";

std::string heartbeat_name(const std::string& frontend, const Writer& writer);

Ad encode_heartbeat(const std::string& frontend, const Heartbeat& heartbeat);

/// Nothing if it names no writer.
std::optional<Heartbeat> decode_heartbeat(const Ad& ad);

}  // namespace glidepath::publish
