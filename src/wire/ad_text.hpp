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

}  // namespace glidepath::wire
