#pragma once

#include <optional>

#include "model/factory.hpp"

/// A pilot keeps the token that it was submitted with, so that must last through its wait and its run.
namespace glidepath::credentials {

/// The longest that a pilot of one group can take at one entry.
struct PilotLife {
  Seconds queueing;
  Seconds running;
  std::optional<Seconds> stated_walltime;
};

PilotLife pilot_life(const config::Config& config, const config::Group& group, const Entry& entry);

/// Allows for the part of its life that a token spends in our requests.
Seconds token_lifetime_for(const PilotLife& life);

}  // namespace glidepath::credentials
