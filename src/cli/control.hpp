#pragma once

#include <optional>
#include <string>

#include "service/instruction.hpp"
#include "service/json.hpp"
#include "util/files.hpp"

/// The socket in state_dir through which commands reach the running service. A connection carries
/// one line of JSON each way.
namespace glidepath::cli {

/// A socket's path may be only 107 bytes long, so it is reached through the open folder.
std::string control_socket_in(const Descriptor& state_dir);

Json to_json(const service::Instruction& instruction);
Result<service::Instruction> instruction_from(const Json& request);

/// The service's answer, or nothing if no service is running.
Result<std::optional<Json>> ask_service(const Path& state_dir, const Json& request);

/// Its status report. Fails if no service is running.
Result<Json> fetch_status(const Path& state_dir);

}  // namespace glidepath::cli
