#pragma once

#include <sys/types.h>

#include "base/process/processes.hpp"
#include "config/load.hpp"

/// What this host has to say: its HTCondor settings, and the account that the package made.
namespace glidepath::daemon {

/// Where the unit and the image look for it.
inline constexpr std::string_view packaged_config_file = "/etc/glidepath/glidepath.yaml";

/// The items of a setting of this host's HTCondor. None if it is not set, or there is no HTCondor.
std::vector<std::string> host_setting(const std::string& name, process::Processes& processes);

/// Fills in what the configuration leaves to this host's HTCondor: the pilots' trust domain.
Result<config::ConfigPtr> with_host_defaults(config::ConfigPtr config, process::Processes& processes);

struct ServiceUser {
  std::string name;  // Its group's too.
  uid_t user;
  gid_t group;
};

/// The package's account, if we are root and `state_dir` is that account's: the service will then
/// run with fewer rights than we do.
std::optional<ServiceUser> service_user(const Path& state_dir);

/// The text as one word of a shell command.
std::string shell_word(std::string_view text);

}  // namespace glidepath::daemon
