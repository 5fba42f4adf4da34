#pragma once

#include <vector>

#include "base/enum.hpp"
#include "model/operator_orders.hpp"
#include "report/accounting/usage_store.hpp"

namespace glidepath::accounting {

/// What `glidepath report` asks of the store.
struct UsageQuestion {
  NESTED_NAMED_ENUM(By, both, site, group, day, hour)

  Seconds since = std::chrono::days{7};
  Scope scope;
  By by = By::both;

  /// A job waits in a group, and at no site.
  [[nodiscard]] bool has_waits() const { return !scope.names_entries(); }
  [[nodiscard]] bool has_rows_of_groups() const { return by != By::both && by != By::site; }
};

struct Period {
  UnixTime from = 0;
  UnixTime until = 0;
  Usage usage{};  // Of what the question covers.

  [[nodiscard]] Count seconds_beyond(Count known) const { return std::max<Count>(until - from - known, 0); }
};

struct UsageReport {
  Period whole;
  std::vector<Period> parts{};            // Each day or hour, if asked for, from the first that is stored.
  std::vector<std::string> unreadable{};  // Why some hours are missing.
};

Result<UsageReport> usage_report(const UsageStore& store, const UsageQuestion& question, UnixTime now);

}  // namespace glidepath::accounting
