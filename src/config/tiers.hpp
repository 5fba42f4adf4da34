#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/classad/expression.hpp"
#include "base/count.hpp"
#include "base/enum.hpp"
#include "base/files.hpp"

/// docs/reference/tiers.md describes these keys.
namespace glidepath::config {

class Field;
struct Config;

/// From `begin` up to, and without, `end`.
struct Period {
  UnixTime begin = 0;
  std::optional<UnixTime> end{};

  [[nodiscard]] bool contains(UnixTime time) const { return begin <= time && (!end || time < *end); }
};

NAMED_ENUM(Renewal, never, monthly)

/// Of a budget's units: a number from 0 to 1e12, with no unit or separator.
Result<double> parse_amount(const std::string& text);

struct Budget {
  double amount = 0;
  Period term{};  // From `from` to `until`.
  Renewal renews = Renewal::never;
  std::optional<Path> spent_file{};
  Seconds spent_file_max_age = std::chrono::hours{24};

  /// The part of the term that `amount` is for at this time. Outside the term, the nearest part.
  [[nodiscard]] Period period_at(UnixTime time) const;
};

struct Tier {
  std::string name;
  Expression entries = Expression::constant(false);
  std::set<std::string> groups{};  // Empty for all.
  Seconds after{};
  std::optional<Count> max_cores{};
  std::optional<Expression> price{};  // Of a pilot-hour. By default, the pilot's cores.
  std::optional<Budget> budget{};

  [[nodiscard]] bool covers(const std::string& group) const {
    return groups.empty() || groups.contains(group);
  }

  [[nodiscard]] bool has_limits() const { return max_cores || budget; }

  /// The attributes of an entry that its expressions read.
  [[nodiscard]] AttributeNames read_of_entries() const;
};

/// Call it once the groups are read. `all_groups` has the disabled ones too.
std::vector<Tier> read_tiers(const Field& field, const Config& config,
                             const std::vector<std::string>& all_groups);

}  // namespace glidepath::config
