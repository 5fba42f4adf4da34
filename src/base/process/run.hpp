#pragma once

#include <functional>

#include "base/process/launcher.hpp"
#include "base/task.hpp"

namespace glidepath::process {

/// What an actor lends to its coroutines.
struct Context {
  Launcher& launcher;
  std::function<Now()> now;
  std::function<void(std::function<void()>)> post;  // Runs a function inside the actor. Thread-safe.
};

/// Runs a child process, and resumes inside the actor when it has ended.
Task<Exit> run(const Context& context, Command command);

}  // namespace glidepath::process
