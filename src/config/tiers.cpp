#include "config/tiers.hpp"

#include <fmt/ranges.h>

#include <charconv>

#include "base/text.hpp"
#include "config/config.hpp"
#include "config/expressions.hpp"
#include "config/reader.hpp"

namespace glidepath::config {
namespace {

using std::chrono::days;

/// Each distinct `after` costs a long queue one more query.
constexpr std::size_t most_tiers = 20;
constexpr double largest_amount = 1e12;
constexpr double highest_price = 1e9;

UnixTime start_of(std::chrono::year_month month) {
  return Seconds{std::chrono::sys_days(month / 1).time_since_epoch()}.count();
}

/// A bare date is a whole day in UTC, and `into_the_day` says which moment of it is meant.
std::optional<UnixTime> read_day_or_time(const Field& field, Seconds into_the_day) {
  std::string text;
  if (!field.read(text)) return std::nullopt;
  if (const auto day = parse_time(text + "T00:00:00Z")) return *day + into_the_day.count();
  const auto time = parse_time(text);
  if (!time) {
    field.error(
        fmt::format("'{}' is not a day that exists, such as 2030-01-31, or a time with a zone, such as "
                    "2030-01-31T08:00:00+01:00",
                    text));
  }
  return time;
}

void read_amount(const Field& field, double& amount) {
  std::string text;
  if (!field.read(text)) return;
  const auto parsed = parse_amount(text);
  if (!parsed) field.error(parsed.error());
  amount = parsed.value_or(0);
}

std::optional<Budget> read_budget(const Field& field) {
  if (!field) return std::nullopt;
  Budget budget;
  auto section = field.section();
  read_amount(section["amount"].required(), budget.amount);
  auto& [begin, end] = budget.term;
  begin = read_day_or_time(section["from"], {}).value_or(0);
  end = read_day_or_time(section["until"], days{1});
  if (end && *end <= begin) section["until"].error("is before `from`");
  section["renews"].choose(budget.renews);
  if (Path file; section["spent_file"].read(file)) budget.spent_file = file;
  if (section["spent_file_max_age"].read(budget.spent_file_max_age) && !section["spent_file"])
    section["spent_file_max_age"].error("needs a spent_file");
  return budget;
}

bool is_a_price(const Value& value) {
  const auto number = value.number();
  return number && *number >= 0 && *number <= highest_price;
}

std::optional<Expression> read_price(const Field& field) {
  std::string text;
  if (!field.read(text)) return std::nullopt;
  const auto price = Expression::parse(text);
  if (!price) {
    field.error(price.error());
    return std::nullopt;
  }
  warn_of_single_quotes(field, text);
  const auto& names = price->references();
  if (!names.job.empty() || !names.slot.empty() || !names.target.empty()) {
    field.error("reads only the entry, such as 0.05 * entry.GLIDEIN_CPUS");
  } else if (names.varies) {
    field.error(
        "may not read the clock or chance, since a pilot's whole life is priced when it is asked for");
  } else if (names.own.empty() && names.entry.empty() && !is_a_price(price->evaluate({}))) {
    field.error(fmt::format("'{}' is not a number from 0 to 1e9", text));
  }
  return *price;
}

void read_after(const Field& field, Seconds& after) {
  std::string text;
  if (!field.read(text)) return;
  const bool is_zero = text.starts_with('0') && text.find_first_not_of("0smhd") == std::string::npos;
  if (!is_zero) field.read(after);
}

void read_tier_groups(const Field& field, const std::vector<std::string>& all_groups, Tier& tier) {
  const auto items = field.items();
  if (field && items.empty()) field.error("names no group; leave the key out to cover all");
  for (const auto& item : items) {
    std::string name;
    if (!item.read(name)) continue;
    if (!std::ranges::contains(all_groups, name))
      item.error(fmt::format("there is no group '{}'; did you mean '{}'?", name, nearest(name, all_groups)));
    tier.groups.insert(name);
  }
}

void refuse_groups_that_ignore_it(const Field& field, const Tier& tier, const Config& config) {
  std::vector<std::string> names;
  for (const auto& group : config.groups) {
    if (tier.covers(group.name) && !group.sizing.traits().follows_tiers) names.push_back(group.name);
  }
  if (names.empty()) return;
  field.error(
      fmt::format("tiers need `policy: packing`, and this one covers {}, under `classic`; change the "
                  "policy, or name only other groups in the tier's `groups`",
                  first_few(names, 5)));
}

}  // namespace

Result<double> parse_amount(const std::string& text) {
  double amount = -1;
  const auto* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, amount).ptr != end || !(amount >= 0 && amount <= largest_amount))
    return fail("'{}' is not a number from 0 to 1e12, with no unit or separator, such as 1234.5",
                printable(text.substr(0, 40)));
  return amount;
}

Period Budget::period_at(UnixTime time) const {
  if (renews == Renewal::never) return term;
  time = std::max(term.end ? std::min(time, *term.end - 1) : time, term.begin);
  const std::chrono::year_month_day day{std::chrono::floor<days>(std::chrono::sys_seconds{Seconds{time}})};
  const auto month = day.year() / day.month();
  const auto next = start_of(month + std::chrono::months{1});
  return {std::max(start_of(month), term.begin), std::min(next, term.end.value_or(next))};
}

AttributeNames Tier::read_of_entries() const {
  auto names = entries.references().own;
  if (price) {
    names.merge(AttributeNames(price->references().own));
    names.merge(AttributeNames(price->references().entry));
  }
  return names;
}

std::vector<Tier> read_tiers(const Field& field, const Config& config,
                             const std::vector<std::string>& all_groups) {
  const auto written = field.named_items();
  if (written.size() > most_tiers) {
    field.error(fmt::format("has {} tiers, and the limit is {}", written.size(), most_tiers));
    return {};
  }
  std::vector<Tier> tiers;
  for (const auto& [name, item] : written) {
    if (!is_name(name, "_-")) item.error("a tier's name may use only letters, digits, _ and -");
    auto section = item.section();
    auto& tier = tiers.emplace_back(name, read_constraint(section["entries"].required(), false));
    if (tier.entries.references().varies)
      section["entries"].error(
          "may not read the clock or chance, since a pilot stays in the tier that asked for it");
    read_tier_groups(section["groups"], all_groups, tier);
    read_after(section["after"], tier.after);
    if (Count cores = 0; section["max_cores"].read(cores)) tier.max_cores = cores;
    tier.price = read_price(section["price"]);
    tier.budget = read_budget(section["budget"]);
    refuse_groups_that_ignore_it(item, tier, config);
  }
  return tiers;
}

}  // namespace glidepath::config
