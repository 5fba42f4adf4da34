#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/classad/value.hpp"
#include "base/result.hpp"

namespace glidepath::python {

/// The values of `attr_dict`: strings and integers.
using AttrDict = std::map<std::string, Value>;

/// What GlideinWMS took for a match. It tested only the last operand of its own `and` with `== True`.
enum class Accept : std::uint8_t { anything_truthy, only_true };

/// A ClassAd expression over `job.` and `entry.` that is true exactly where the Python matched.
/// Where Python raised an exception it is false if an attribute was missing, and otherwise an error.
/// docs/reference/import.md lists what can be translated, and the limits of "exactly".
Result<std::string> translate(std::string_view match_expr, Accept accept, const AttrDict& attr_dict = {});

}  // namespace glidepath::python
