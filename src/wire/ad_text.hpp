#pragma once

#include <string>

#include "classad/value.hpp"
#include "util/result.hpp"

namespace glidepath::wire {

/// The ad as condor_advertise reads it, ending in a blank line.
///
/// The old syntax cannot escape a line break or a stray byte, and a Factory's Python cannot decode
/// one. So each becomes a visible escape such as `\x0a`, and whatever went in as text stays text.
/// Fails on a name that is not one, and on an ad without MyType or Name, which a collector would
/// drop together with every ad that follows it.
Result<std::string> to_text(const Ad& ad);

/// The same, at the end of `text`. After a failure, `text` ends within the ad.
Result<> append_ad(std::string& text, const Ad& ad);

/// One line of an ad. `prefix` must be our own, and begins the attribute's name.
Result<> append_attribute(std::string& text, std::string_view prefix, std::string_view name,
                          const Value& value);

}  // namespace glidepath::wire
