#pragma once

#include "actors/runtime.hpp"
#include "base/files.hpp"
#include "report/observer.hpp"

namespace boost::asio {
class io_context;
}

namespace glidepath::daemon {

/// Takes a message for the operator, or the error. May be called from any thread.
using Reply = std::function<void(Result<std::string>)>;

/// The parts of the service that commands reach.
struct Controls {
  actors::Runtime& runtime;
  const report::Observer& observer;
  std::function<void(Reply)> reload;
  std::function<cycle::Setup()> setup;
};

/// Answers commands for as long as `io` runs. Only this user and root may connect.
Result<> serve_control(boost::asio::io_context& io, const Descriptor& state_dir, Controls controls);

}  // namespace glidepath::daemon
