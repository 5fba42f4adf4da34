#pragma once

#include "classad/expression.hpp"
#include "config/reader.hpp"

namespace glidepath::config {

/// An expression over one ad, such as `JobUniverse == 5`. `fallback` stands for an absent one.
Expression read_constraint(const Field& field, bool fallback = true);

/// An expression over `job` and `entry`. An absent one is true.
Expression read_match(const Field& field);

}  // namespace glidepath::config
