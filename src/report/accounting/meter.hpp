#pragma once

#include <optional>

#include "report/accounting/stopwatch.hpp"
#include "report/accounting/usage.hpp"
#include "report/pool_use.hpp"

namespace glidepath::accounting {

/// Turns each cycle's count of cores into core-seconds. A count is taken to hold until the next cycle, if
/// that comes in time and also sees the pool. Otherwise the time between them is unknown.
class Meter {
 public:
  /// Each entry's site, by its full name. Kept, since pilots outlive an entry's ad.
  using Sites = std::map<std::string, std::string>;

  explicit Meter(Sites sites = {}) : sites_(std::move(sites)) {}

  /// The usage since the previous cycle, by the start of each hour.
  std::map<UnixTime, Usage> advance(const cycle::CycleInput& input,
                                    const std::optional<report::PoolUse>& pool);

  /// Since this meter began.
  [[nodiscard]] const Usage& total() const { return total_; }
  [[nodiscard]] Count unknown_seconds() const { return unknown_seconds_; }

  [[nodiscard]] const Sites& sites() const { return sites_; }

 private:
  using Cores = std::map<GroupSite, CoreUse>;

  void learn_sites(const cycle::CycleInput& input, const std::optional<report::PoolUse>& pool);
  [[nodiscard]] Cores by_site(const report::PoolUse& pool, const config::Config& config) const;

  Sites sites_;
  Stopwatch stopwatch_;
  std::optional<Cores> cores_;  // At the previous cycle.
  Usage total_;
  Count unknown_seconds_ = 0;
};

}  // namespace glidepath::accounting
