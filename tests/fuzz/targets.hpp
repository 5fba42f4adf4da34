#pragma once

#include <map>
#include <string_view>

namespace glidepath::fuzz {

/// Feeds any bytes to one parser, and throws if the result breaks what that parser promises.
using Target = void (*)(std::string_view input);

/// By name. tests/fuzz/corpus/<name> holds each one's seeds and findings, which the unit tests replay.
const std::map<std::string_view, Target>& targets();

}  // namespace glidepath::fuzz
