#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/secret.hpp"
#include "config/config.hpp"
#include "model/factory.hpp"

/// Which format an entry's requests have. Given the 3.10 format, a 3.11 Factory hands our submit token on to
/// the pilot, where any job can read it. Given the 3.11 format, a 3.10 Factory gives up its pass over the
/// entry, for all of its customers.
namespace glidepath::credentials {

/// What the Factory says that it runs, or else what its `request_format` says. `automatic` if neither does.
config::RequestFormat release_of(const config::Config& config, const Entry& entry);

/// Why an entry cannot get the 3.11 format.
enum class FormatObstacle : std::uint8_t {
  old_factory,
  no_token,
  unknown_version,
  needs_parameter,
  configured
};

/// Nothing if the group's requests to the entry have the 3.11 format.
std::optional<FormatObstacle> obstacle_to_3_11(const config::Config& config, const config::Group& group,
                                               const Entry& entry);

/// Whether a token that is sent despite this obstacle may reach the pilot.
constexpr bool exposes_token(FormatObstacle obstacle) {
  return obstacle != FormatObstacle::old_factory && obstacle != FormatObstacle::no_token;
}

/// The cause, with what to do about it.
std::string_view explain(FormatObstacle obstacle);

/// Why no request is sent with a token that jobs may not read.
std::string refusal(FormatObstacle obstacle);

/// The refusals that the configuration alone foretells.
std::vector<std::string> foreseen_refusals(const config::Config& config);

/// For a token that jobs may read: a warning, if it is worth stealing.
std::optional<std::string> risk_of_exposing(const Secret& token, const Entry& entry, UnixTime now);

}  // namespace glidepath::credentials
