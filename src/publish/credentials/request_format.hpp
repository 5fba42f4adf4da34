#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/secret.hpp"
#include "config/config.hpp"
#include "model/factory.hpp"

/// Which format an entry's requests have, and what the operator must know where it is the old one.
namespace glidepath::credentials {

/// Why an entry gets the 3.10 format.
enum class FormatObstacle : std::uint8_t {
  old_factory,
  configured,
  old_ids,
  unknown_version,
  needs_proxy,
  needs_parameter
};

/// Nothing if the entry gets the 3.11 format. `token_suffices` says whether the Factory would submit there
/// with a SciToken alone, which is the only case that works in every 3.11 release.
std::optional<FormatObstacle> obstacle_to_3_11(const config::Config& config, const Entry& entry,
                                               bool token_suffices);

/// The cause, with what to do about it.
std::string_view explain(FormatObstacle obstacle);

/// Given the 3.10 format, a 3.11 Factory hands our submit token on to the pilot, where any job can read it.
/// Returns a warning if this entry's Factory may do so. It names no entry.
std::optional<std::string> exposure(const Secret& token, const Entry& entry, FormatObstacle obstacle,
                                    UnixTime now);

}  // namespace glidepath::credentials
