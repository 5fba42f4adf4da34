#pragma once

#include <optional>
#include <string>

#include "base/classad/expression.hpp"

namespace glidepath::explain {

/// The first clause that does not hold, with the values that it read. Empty if all hold.
std::string failing_clause(const Expression& constraint, const Ad& ad);

struct Mismatch {
  std::string clause;  // And how it fails. Many entries may share this.
  std::string values;
};

/// The same for a job at an entry.
std::optional<Mismatch> mismatch(const Expression& match, const Ad& job, const Ad& entry);

}  // namespace glidepath::explain
