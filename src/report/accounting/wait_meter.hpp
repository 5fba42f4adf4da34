#pragma once

#include "report/accounting/start_finder.hpp"
#include "report/accounting/stopwatch.hpp"
#include "report/accounting/waits.hpp"

namespace glidepath::accounting {

/// Measures how long each group's jobs wait: those that start, by their own ads, and all of them, by the
/// count of idle jobs over time. A count is taken to hold until the next cycle, if that also has one.
class WaitMeter {
 public:
  /// The waits since the previous cycle, by the start of each hour.
  std::map<UnixTime, WaitsByGroup> advance(const cycle::CycleInput& input, const Decisions& decisions);

  // Since this meter began. Only a group that has been seen has a total.
  [[nodiscard]] const WaitsByGroup& total() const { return total_; }
  [[nodiscard]] const std::map<std::string, Count>& unknown_seconds() const { return unknown_seconds_; }

 private:
  Stopwatch stopwatch_;
  StartFinder finder_;
  std::map<std::string, Count> idle_;  // The jobs at the previous cycle, of each group that was not blind.
  WaitsByGroup total_;
  std::map<std::string, Count> unknown_seconds_;
};

}  // namespace glidepath::accounting
