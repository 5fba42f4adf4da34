#pragma once

#include <vector>

#include "base/enum.hpp"
#include "model/operator_orders.hpp"
#include "report/accounting/usage_store.hpp"

namespace glidepath::accounting {

// The rows of a report for hours that belong to no account.
constexpr const char* no_name = "(none)";
constexpr const char* idle_name = "(idle)";
constexpr const char* absent_name = "(absent)";

/// What `glidepath report` asks of the store.
struct UsageQuestion {
  NESTED_NAMED_ENUM(By, both, site, group, day, hour, tier, owner, project)

  std::optional<UnixTime> since{};  // By default, a week before `until`.
  std::optional<UnixTime> until{};  // By default, now.
  Scope scope{};
  By by = By::both;

  [[nodiscard]] bool has_rows_of_groups() const { return by == By::group || has_parts(); }
  [[nodiscard]] bool has_parts() const { return by == By::day || by == By::hour; }
  [[nodiscard]] bool has_rows_of_jobs() const { return by == By::owner || by == By::project; }
  [[nodiscard]] bool has_rows_of_accounts() const { return by == By::tier || has_rows_of_jobs(); }

  /// A job waits in a group, and at no site.
  [[nodiscard]] bool has_waits() const { return !scope.names_entries() && !has_rows_of_accounts(); }

  /// Widened to whole hours, and cut off at `now`. Fails if the question has no answer.
  [[nodiscard]] Result<TimeRange> range_at(UnixTime now) const;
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
  bool jobs_exceed_sites = false;  // A sites' file was removed or never written, and their sum cannot tell.
};

Result<UsageReport> usage_report(const UsageStore& store, const UsageQuestion& question, TimeRange range);

}  // namespace glidepath::accounting
