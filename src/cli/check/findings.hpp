#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace glidepath::cli {

/// What `check` has found, and what the operator is to do about it.
class Findings {
 public:
  /// Shell commands, all for one host.
  struct Step {
    std::string purpose;
    std::vector<std::string> commands;

    bool operator==(const Step&) const = default;
  };

  void ok(std::string subject, std::string detail);
  void warn(std::string subject, std::string detail);
  void fail(std::string subject, std::string detail, std::string remedy = {});

  /// Passes over a step that is listed already.
  void to_do(Step step);

  [[nodiscard]] bool failed() const;
  [[nodiscard]] ExitCode print(bool as_json) const;

 private:
  enum class Outcome : std::uint8_t { ok, warning, failed };

  struct Finding {
    Outcome result;
    std::string subject;
    std::string detail;
    std::string remedy;
  };

  static const char* name_of(Outcome outcome);
  void print_json() const;
  void print_text() const;

  std::vector<Finding> findings_;
  std::vector<Step> steps_;
};

}  // namespace glidepath::cli
