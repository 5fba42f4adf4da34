#pragma once

#include <string>

#include "config/reader.hpp"
#include "config/staging.hpp"

/// The keys whose values end up in a pilot's shell and in its HTCondor configuration.
namespace glidepath::config {

/// Adds a condition to `start`.
void read_start(const Field& field, std::string& start);

/// An attr that names a start expression joins `staging.start`, as it does in GlideinWMS.
void read_attrs(const Field& field, Staging& staging);

/// The name of one of a pilot's settings.
void read_attr_name(const Field& field, std::string& name);

}  // namespace glidepath::config
