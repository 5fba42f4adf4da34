#pragma once

#include <optional>
#include <string>

#include "cli/commands.hpp"

/// The commands that look back on a cycle.
namespace glidepath::cli {

struct Question {
  std::string job;     // CLUSTER.PROCESS, or empty to ask about scope.entry.
  std::string schedd;  // Empty for every one that has such a job.
  demand::Scope scope;
  std::optional<Count> record;
};

ExitCode explain(const Invocation& invocation, const Question& question);

/// Lists the records, or recomputes one.
ExitCode replay(const Invocation& invocation, std::optional<Count> record);

}  // namespace glidepath::cli
