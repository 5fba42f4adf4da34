#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "model/warning.hpp"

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
  void warn(std::string subject, std::string detail, std::string remedy = {});
  void warn(std::string subject, const Warning& warning);
  void fail(std::string subject, std::string detail, std::string remedy = {});

  /// Passes over a step that is listed already.
  void to_do(Step step);

  [[nodiscard]] bool failed() const;
  [[nodiscard]] ExitCode print(bool as_json) const;

 private:
  NESTED_NAMED_ENUM(Outcome, ok, warning, failed)

  struct Finding {
    Outcome result;
    std::string subject;
    std::string detail;
    std::string remedy;
    std::optional<Warning::Topic> topic{};  // Only a few warnings on one topic are printed.
  };

  void print_json() const;
  void print_text() const;

  std::vector<Finding> findings_;
  std::vector<Step> steps_;
};

}  // namespace glidepath::cli
