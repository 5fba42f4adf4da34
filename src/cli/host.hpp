#pragma once

#include <sys/types.h>

#include "condor/processes.hpp"
#include "config/load.hpp"

/// What this host has to say: its HTCondor settings, and the account that the package made.
namespace glidepath::cli {

/// Where the unit and the image look for it.
inline constexpr std::string_view packaged_config_file = "/etc/glidepath/glidepath.yaml";

/// The items of a setting of this host's HTCondor. None if it is not set, or there is no HTCondor.
std::vector<std::string> host_setting(const std::string& name, condor::Processes& processes);

/// Fills in what the configuration leaves to this host's HTCondor: the pilots' trust domain.
Result<config::ConfigPtr> with_host_defaults(config::ConfigPtr config, condor::Processes& processes);

struct Account {
  std::string name;  // Its group's too.
  uid_t user;
  gid_t group;
};

/// The package's account, if we are root and `state_dir` is that account's: the service will then
/// run with fewer rights than we do.
std::optional<Account> service_account(const Path& state_dir);

/// The text as one word of a shell command.
std::string shell_word(std::string_view text);

}  // namespace glidepath::cli
