#pragma once

#include <map>
#include <set>
#include <string>

#include "safety/health.hpp"

namespace glidepath::safety {

/// Rule R8 for pool.optional_schedds: sets one aside once it alone has been failing for long enough.
class OptionalSchedds {
 public:
  OptionalSchedds() = default;
  explicit OptionalSchedds(std::set<std::string> set_aside)
      : optional_(set_aside), set_aside_(std::move(set_aside)) {}

  /// Learns which schedds are optional. Of one that is not listed, its name or its last ad tells.
  void classify(const Pool& pool, const std::set<std::string>& expected, const config::Config& config);

  /// Must follow every change of `health`. Returns the schedds that are set aside from now on.
  std::vector<std::string> watch(const Health& health, const config::Safety& safety, Instant now);

  /// These count as ignored.
  [[nodiscard]] const std::set<std::string>& set_aside() const { return set_aside_; }

 private:
  std::set<std::string> optional_;
  std::map<std::string, Instant> failing_since_;
  std::set<std::string> set_aside_;
};

}  // namespace glidepath::safety
