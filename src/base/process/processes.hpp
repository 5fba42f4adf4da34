#pragma once

#include <memory>

#include "base/process/launcher.hpp"

namespace glidepath::process {

/// Runs real processes from an Asio thread of its own. Destroying it waits until all are reaped.
class Processes final : public Launcher {
 public:
  Processes();
  ~Processes() override;

  std::unique_ptr<Child> launch(Command command, std::function<void(Exit)> on_exit) override;

  /// Blocks until the command ends.
  Exit run(Command command);

 private:
  struct Loop;
  std::unique_ptr<Loop> loop_;
};

/// The caller's environment, for a command that is not one of our own queries.
std::vector<std::string> inherited_environment();

}  // namespace glidepath::process
