#pragma once

#include <map>
#include <string>

#include "model/plan.hpp"
#include "report/accounting/waits.hpp"

/// What became of the cores that our pilots held, and how long jobs waited for them.
namespace glidepath::accounting {

/// A pilot may claim any group or entry. Only those that we or a Factory have named get a row of their own.
constexpr const char* other_names = "(other)";

/// Stands for what a report has summed over.
constexpr const char* all_names = "(all)";

struct GroupSite {
  std::string group;
  std::string site;

  auto operator<=>(const GroupSite&) const = default;
};

struct Usage {
  Count known_seconds = 0;  // For which the pool's slots were seen. Nothing is counted for the rest.
  std::map<GroupSite, CoreUse> core_seconds{};
  WaitsByGroup waits{};

  /// Past `most_rows`, further groups and sites share one row.
  Usage& operator+=(const Usage& more) {
    constexpr std::size_t most_rows = 20000;
    known_seconds += more.known_seconds;
    for (const auto& [where, use] : more.core_seconds) {
      const bool has_room = core_seconds.size() < most_rows || core_seconds.contains(where);
      core_seconds[has_room ? where : GroupSite{other_names, other_names}] += use;
    }
    for (const auto& [group, each] : more.waits) waits[group] += each;
    return *this;
  }
};

constexpr UnixTime seconds_per_hour = 3600;

constexpr UnixTime start_of_hour(UnixTime time) { return time - time % seconds_per_hour; }

}  // namespace glidepath::accounting
