#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cycle/status.hpp"
#include "migrate/compare/live.hpp"

namespace glidepath::compare {

/// A reason for a difference. docs/guide/migration.md lists the names.
struct Cause {
  std::string name;
  std::string detail;
  std::string remedy;
};

struct Agreement {
  bool numbers = true;
  bool removal = true;
  bool credential_ids = true;  // Glidepath would send each one that the Python Frontend does.

  [[nodiscard]] bool whole() const { return numbers && removal && credential_ids; }
};

struct Line {
  std::optional<Request> python{};       // Nothing if it makes none, or if that is unknown.
  std::optional<Request> glidepath{};    // Likewise. The removal is what the gate passes once it has settled.
  std::optional<Seconds> age{};          // Of the Python Frontend's.
  std::optional<Agreement> agreement{};  // Nothing if either side is unknown.
  std::vector<Cause> causes{};

  [[nodiscard]] bool unexplained() const;
};

struct FailedSource {
  std::string label;
  Failure failure;
};

struct Comparison {
  UnixTime time = 0;
  std::map<GroupEntry, Line> lines;
  std::vector<FailedSource> failures;
  std::set<std::string> warnings;
  bool found_python = false;

  [[nodiscard]] bool failed() const { return !failures.empty() || !found_python || lines.empty(); }
};

/// Compares cycle after cycle. It keeps the idle history that a running service would.
class Comparer {
 public:
  /// `report` is that of a cycle that published nothing.
  Comparison compare(const cycle::Status& report, const LiveAnswers& live, UnixTime now);

 private:
  std::map<GroupEntry, IdleStreaks> histories_;
};

}  // namespace glidepath::compare
