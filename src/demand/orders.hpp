#pragma once

#include <optional>
#include <string>
#include <vector>

#include "snapshot/offers.hpp"
#include "util/time.hpp"

/// What an operator has asked for with `down` and `drain`.
namespace glidepath::demand {

/// An empty part stands for all.
struct Scope {
  std::string group;
  std::string entry;  // With or without @<instance>@<factory>.

  [[nodiscard]] bool covers(const std::string& group_name, const EntryId& id) const {
    return (group.empty() || group == group_name) &&
           (entry.empty() || entry == id.name || entry == id.short_name());
  }
  bool operator==(const Scope&) const = default;
};

struct Downtime {
  Scope scope;
  UnixTime start = 0;
  std::optional<UnixTime> end;  // Inclusive.

  [[nodiscard]] bool holds_at(UnixTime now) const { return start <= now && now <= end.value_or(now); }
  bool operator==(const Downtime&) const = default;
};

struct Drain {
  Scope scope;
  Removal level = Removal::idle;
  bool excess_only = false;  // Keeps the usual maximum.
  std::optional<UnixTime> end;
};

struct Orders {
  std::vector<Downtime> downtimes;
  std::vector<Drain> drains;
};

}  // namespace glidepath::demand
