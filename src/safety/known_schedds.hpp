#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "model/pool.hpp"

namespace glidepath::safety {

/// Judges a schedd that has no ad. Nothing unless the expression reads no more than its name.
std::optional<bool> test_by_name(const Expression& expression, const std::string& name);

/// Rule R8: the schedds that must answer, whether or not the collector still lists them.
class KnownSchedds {
 public:
  struct Member {
    /// Counts only time in which the collector was seen without it, so neither a stopped service
    /// nor a jump of the clock makes us forget a schedd.
    Duration missing_for{};
    std::optional<Instant> last_missed{};
  };

  KnownSchedds() = default;
  explicit KnownSchedds(std::map<std::string, Member> discovered) : discovered_(std::move(discovered)) {}

  /// Takes in a proven answer of the pool collector. Returns the schedds now forgotten.
  std::vector<std::string> update(const Pool& pool, const config::Config& config, Instant now);

  /// Takes another instance's word for a schedd. Returns false if we know it already.
  bool learn(const std::string& name, Duration missing_for) {
    return discovered_.try_emplace(name, missing_for).second;
  }

  /// For when the pool collector fails: the time until its next answer says nothing about any schedd.
  void pause();

  [[nodiscard]] std::set<std::string> expected(const config::Config& config) const;
  [[nodiscard]] const std::map<std::string, Member>& discovered() const { return discovered_; }

 private:
  std::map<std::string, Member> discovered_;
  std::set<std::string> excluded_;
};

}  // namespace glidepath::safety
