#pragma once

#include <cstdint>
#include <optional>

#include "config/load.hpp"
#include "service/instruction.hpp"

namespace glidepath::cli {

enum ExitCode : std::uint8_t { success = 0, runtime_failure = 1, bad_usage = 2 };

/// What every command is given.
struct Invocation {
  Path config_file;
  config::ConfigPtr config;
  bool json = false;
};

ExitCode run(const Invocation& invocation);
ExitCode plan(const Invocation& invocation);
ExitCode check(const Invocation& invocation, bool offline);
ExitCode status(const Invocation& invocation);
ExitCode build_stage(const Invocation& invocation);

/// With `watch`, once each interval until it is interrupted or `duration` has passed.
ExitCode compare_with_python(const Invocation& invocation, bool watch, std::optional<Seconds> duration);

/// `down`, `up`, `drain` and `ignore`. A drain asks first unless `confirmed`.
ExitCode instruct(const Invocation& invocation, const service::Instruction& instruction, bool confirmed);

/// Prints one line on standard error.
ExitCode give_up(std::string_view message);

}  // namespace glidepath::cli
