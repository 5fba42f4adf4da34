#pragma once

#include <set>
#include <string>
#include <vector>

#include "service/report.hpp"

namespace glidepath::service {

/// Writes the service's log. It tells of changes, so a fault that lasts is not repeated every cycle.
class Narrator {
 public:
  static void source(const safety::SourceId& source, const safety::Standing& before,
                     const Failure* now_failing);
  void gate(const std::vector<safety::Reason>& reasons);
  void cycle(const Report& report);

 private:
  std::string gate_ = "unknown";
  std::set<std::string> told_;
};

}  // namespace glidepath::service
