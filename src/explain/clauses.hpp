#pragma once

#include <string>

#include "classad/expression.hpp"

/// The first clause that does not hold, with the values that it read. Empty if all hold.
namespace glidepath::explain {

std::string failing_clause(const Expression& constraint, const Ad& ad);
std::string failing_clause(const Expression& match, const Ad& job, const Ad& entry);

}  // namespace glidepath::explain
