#pragma once

#include "base/classad/expression.hpp"
#include "config/reader.hpp"

namespace glidepath::config {

/// `'MYVO'` is a valid reference to an attribute, so it would select nothing, silently.
void warn_of_single_quotes(const Field& field, std::string_view expression);

/// An expression over one ad, such as `JobUniverse == 5`. `fallback` stands for an absent one.
Expression read_constraint(const Field& field, bool fallback = true);

/// An expression over `job` and `entry`. An absent one is true.
Expression read_match(const Field& field);

}  // namespace glidepath::config
