#pragma once

#include <map>
#include <string>

#include "base/time.hpp"
#include "report/accounting/calendar.hpp"
#include "report/accounting/waits.hpp"

/// What became of the cores that our pilots held, and how long jobs waited for them.
namespace glidepath::accounting {

/// A pilot may claim any group or entry. Only those that we or a Factory have named get a row of their own.
/// It also stands for rows that were folded together.
constexpr const char* other_names = "(other)";

/// Stands for what a report has summed over.
constexpr const char* all_names = "(all)";

constexpr const char* unknown_name = "(unknown)";

struct UsageKey {
  std::string group;
  std::string site;       // Empty in the row of an owner or a project.
  std::string account{};  // A tier, an owner or a project. Empty for none.

  auto operator<=>(const UsageKey&) const = default;
};

/// What some pilots hold at one moment, or that times the seconds for which they held it.
struct Use {
  // Cores in the pool, as in CoreUse.
  double busy = 0;
  double idle = 0;
  double retiring = 0;

  double absent = 0;  // Cores of pilots that a Factory counts as running, and that are not in the pool.
  double busy_gpus = 0;
  double free_gpus = 0;
  double absent_gpus = 0;
  double cost = 0;      // Pilots in a tier, each times its price for an hour.
  double unpriced = 0;  // Those whose price is unknown.

  [[nodiscard]] double wasted() const { return idle + retiring; }
  [[nodiscard]] double cores() const { return busy + wasted() + absent; }
  [[nodiscard]] double gpus() const { return busy_gpus + free_gpus + absent_gpus; }

  Use& operator+=(const Use& more);
  [[nodiscard]] Use times(double seconds) const;
  bool operator==(const Use&) const = default;
};

/// In the order in which they are stored.
constexpr std::array figures_of_use{&Use::busy,        &Use::idle,      &Use::retiring,
                                    &Use::absent,      &Use::busy_gpus, &Use::free_gpus,
                                    &Use::absent_gpus, &Use::cost,      &Use::unpriced};

using UsageRows = std::map<UsageKey, Use>;

Use total_of(const UsageRows& rows);

/// Leaves so many of the largest rows, and adds the rest to rows of `other_names`.
void fold_smallest(UsageRows& rows, std::size_t most);

struct Usage {
  Count known_seconds = 0;  // For which the pool's slots were seen. Nothing is counted for the rest.
  UsageRows core_seconds{};
  WaitsByGroup waits{};
  Count gpus_known_seconds = 0;    // Of the known ones. Releases before 0.5.0 did not count GPUs.
  Count absent_known_seconds = 0;  // Of the known ones, those for which every Factory's counts were seen.
  TimeRanges lacks{};              // Of a stored day or month: what could not be read when it was summed up.

  Usage& operator+=(const Usage& more);
};

/// One period, divided in three ways. The last two have only the busy cores whose job was seen.
struct Accounts {
  Usage sites{};  // By group, site and tier.
  Usage owners{};
  Usage projects{};
};

constexpr UnixTime seconds_per_hour = 3600;

constexpr UnixTime start_of_hour(UnixTime time) { return time - time % seconds_per_hour; }

}  // namespace glidepath::accounting
