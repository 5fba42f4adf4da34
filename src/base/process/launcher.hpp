#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace glidepath::process {

struct Command {
  /// Where the child can read `attachment`.
  static constexpr std::string_view attachment_path = "/dev/fd/3";

  std::vector<std::string> arguments;
  std::vector<std::string> environment{};  // All of it: nothing is inherited.
  std::string input{};
  std::string attachment{};
  Duration timeout{};
  std::size_t output_limit = std::size_t{1} << 30U;
  std::size_t memory_limit = 0;  // In bytes. If there is one, the child also dumps no core.
};

struct Exit {
  enum class How : std::uint8_t { exited, signalled, timed_out, too_much_output, not_started };

  How how = How::exited;
  int code = 0;  // The exit status, or the signal.
  std::string output{};
  std::string errors{};  // The first 64 KiB, or why it did not start.

  [[nodiscard]] bool succeeded() const { return how == How::exited && code == 0; }
};

/// Starts child processes. The simulation puts a model of HTCondor behind this.
class Launcher {
 public:
  /// Destroying it kills the child, if it still runs, and all that the child started.
  class Child {
   public:
    virtual ~Child() = default;
  };

  virtual ~Launcher() = default;

  /// Calls `on_exit` exactly once, from any thread but never from within this call.
  [[nodiscard]] virtual std::unique_ptr<Child> launch(Command command, std::function<void(Exit)> on_exit) = 0;
};

}  // namespace glidepath::process
