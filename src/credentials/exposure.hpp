#pragma once

#include <optional>
#include <string>

#include "snapshot/offers.hpp"
#include "util/secret.hpp"

namespace glidepath::credentials {

/// A 3.11 Factory hands our submit token on to the pilot, where a user's job may read it.
/// Returns a warning if this entry's Factory may do so, and the token would be worth stealing.
std::optional<std::string> exposure(const std::string& name, const Secret& token, const Entry& entry,
                                    UnixTime now);

}  // namespace glidepath::credentials
