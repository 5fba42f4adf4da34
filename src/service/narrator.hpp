#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "service/report.hpp"

namespace glidepath::service {

/// Writes the service's log. It tells of changes, and no fault floods it: one that lasts is recalled
/// hourly, one that flaps is told late, and one that strikes a thousand entries is summed up.
class Narrator {
 public:
  void source(const safety::SourceId& source, const Failure* now_failing);
  void gate(const std::vector<safety::Reason>& reasons);
  void cycle(const Report& report);

 private:
  struct News;

  /// How many of `wanted` lines on a topic may be written now. The allowance returns with time.
  Count allow(const std::string& topic, Count wanted);

  void catch_up_on_sources(const Report& report, bool recall);
  void tell_news(const Report& report);
  void tell_figures(const Report& report, bool recall);
  void tell(const News& news, std::set<std::string>& told);

  Instant now_{};  // Of the latest cycle.
  std::optional<Instant> recall_at_;
  std::map<std::string, Instant> allowance_whole_at_;

  // What the log last said.
  std::map<safety::SourceId, Failure> failing_;
  std::optional<std::set<std::string>> gate_causes_;
  std::set<std::string> told_;
  std::string figures_;
};

}  // namespace glidepath::service
