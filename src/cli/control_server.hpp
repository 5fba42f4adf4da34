#pragma once

#include "actors/runtime.hpp"
#include "util/files.hpp"

namespace boost::asio {
class io_context;
}

namespace glidepath::cli {

/// Answers commands for as long as `io` runs. Only this user and root may connect.
Result<> serve_control(boost::asio::io_context& io, const Descriptor& state_dir, actors::Runtime& runtime);

}  // namespace glidepath::cli
