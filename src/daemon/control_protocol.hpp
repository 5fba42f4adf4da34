#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"
#include "base/json.hpp"
#include "cycle/cycle.hpp"
#include "cycle/operator_command.hpp"
#include "report/status_report.hpp"

/// The socket in state_dir through which commands reach the running service. A connection carries
/// one line of JSON each way.
namespace glidepath::daemon {

/// A socket's path may be only 107 bytes long, so it is reached through the open folder.
std::string control_socket_in(const Descriptor& state_dir);

Json to_json(const cycle::OperatorCommand& command);
Result<cycle::OperatorCommand> command_from(const Json& request);

/// One line of a client's. Null unless it is JSON of a sane depth.
Json parse_request(std::string_view line);

/// The service's answer, or nothing if no service is running.
Result<std::optional<Json>> ask_service(const Path& state_dir, const Json& request,
                                        Seconds patience = Seconds{10});

/// Fails if the service is of another version, which might take an order to mean something else.
Result<report::StatusReport> read_status(const Json& status);

/// To pass on as it is. Fails if no service is running.
Result<Json> status_of_any_version(const Path& state_dir);
bool service_is_running(const Path& state_dir);

/// Its status report, or nothing if no service is running. Fails if it is of another version.
Result<std::optional<report::StatusReport>> status_if_running(const Path& state_dir);

/// The same, but fails if no service is running.
Result<report::StatusReport> fetch_status(const Path& state_dir);

/// The configuration and the stage that are in force. Fails if no service is running.
///
/// Using them runs the commands and reads the files that they name, so root first becomes the service's user.
Result<cycle::Setup> become_service_user_and_fetch_setup(const Path& state_dir);
Json to_json(const cycle::Setup& setup);

/// Its waiting jobs, or those of one owner. Fails likewise, and before its first cycle has ended.
Result<report::JobsReport> fetch_jobs(const Path& state_dir, const std::optional<std::string>& owner);

/// Has it load its configuration again, and waits for the outcome. Fails if no service is running.
Result<std::string> request_reload(const Path& state_dir);

/// Has it give up the lead, which it refuses unless the other instance could take over. Does not wait for
/// that.
Result<std::string> request_handover(const Path& state_dir);

}  // namespace glidepath::daemon
