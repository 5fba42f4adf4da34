#pragma once

#include <optional>

#include "report/accounting/departures.hpp"
#include "report/accounting/stopwatch.hpp"
#include "report/accounting/usage_store.hpp"

namespace glidepath::accounting {

/// Turns each cycle's count of cores into core-seconds. A count is taken to hold until the next cycle, if
/// that comes in time and also sees the pool. Otherwise the time between them is unknown.
class Meter {
 public:
  explicit Meter(EntrySites sites = {}) : sites_(std::move(sites)) {}

  /// The usage since the previous cycle, by the start of each hour.
  std::map<UnixTime, Accounts> advance(const cycle::CycleInput& input, const Decisions& decisions);

  /// Since this meter began, by group and site alone.
  [[nodiscard]] const Usage& total() const { return total_; }
  [[nodiscard]] Count unknown_seconds() const { return unknown_seconds_; }

  [[nodiscard]] const EntrySites& sites() const { return sites_; }

 private:
  /// A place's tier, by name since a reload may move it.
  struct Tariff {
    std::string tier{};
    std::optional<double> price{};
  };

  struct Place;
  using Places = std::map<PilotPlace, Place>;

  /// What one second at this cycle's counts adds.
  Accounts one_second(const cycle::CycleInput& input, const Decisions& decisions,
                      const RunningPilots& running);
  void learn_sites(const Snapshot& snapshot, const Places& places);
  void learn_tariffs(const config::Config& config, const Places& places);
  void add_place(const PilotPlace& where, const Place& place, UsageRows& rows) const;

  EntrySites sites_;
  std::map<PilotPlace, Tariff> tariffs_;  // Kept like the sites, but not stored.
  FactoryCounts factory_counts_;
  Departures departures_;
  Stopwatch stopwatch_;
  std::optional<Accounts> rate_;  // At the previous cycle.
  Usage total_;
  Count unknown_seconds_ = 0;
};

}  // namespace glidepath::accounting
