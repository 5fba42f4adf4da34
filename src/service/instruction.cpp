#include "service/instruction.hpp"

#include <algorithm>
#include <ctime>
#include <vector>

namespace glidepath::service {
namespace {

using Verb = Instruction::Verb;

Result<> check_name(std::string_view what, const std::string& name, const std::vector<std::string>& known) {
  if (std::ranges::contains(known, name)) return {};
  if (known.empty()) return fail("unknown {} '{}'", what, name);
  return fail("unknown {} '{}'; did you mean '{}'?", what, name, nearest(name, known));
}

Result<> check_source(const std::string& source, const config::Config& config, const State& state) {
  if (source == "pool" || std::ranges::contains(config.pool.collectors, source)) {
    return fail("the pool collector cannot be ignored: without it nothing is known about slots");
  }
  const auto schedds = state.roster.expected(config);
  std::vector<std::string> known(schedds.begin(), schedds.end());
  for (const auto& factory : config.factories) known.push_back(factory.collector);
  return check_name("schedd or Factory collector", source, known);
}

Result<> check_scope(const demand::Scope& scope, const config::Config& config,
                     const std::set<EntryId>& entries) {
  std::vector<std::string> groups{""};
  for (const auto& group : config.groups) groups.push_back(group.name);
  if (auto known = check_name("group", scope.group, groups); !known) return known;
  if (scope.entry.empty() || entries.empty()) return {};
  std::vector<std::string> names;
  for (const auto& id : entries) names.insert(names.end(), {id.short_name(), id.name});
  return check_name("entry", scope.entry, names);
}

std::string until(std::optional<UnixTime> end, std::string_view otherwise) {
  return fmt::format("until {}", end ? format_time(*end) : std::string(otherwise));
}

bool has_begun(const demand::Downtime& downtime, UnixTime now) { return downtime.start <= now; }
bool has_begun(const demand::Drain&, UnixTime) { return true; }

template <class Order>
bool withdraw(std::vector<Order>& orders, const demand::Scope& scope, UnixTime now) {
  return std::erase_if(orders,
                       [&](const Order& order) { return order.scope == scope && has_begun(order, now); }) > 0;
}

template <class Order>
std::string remaining(const std::vector<Order>& orders, std::string_view word, UnixTime now) {
  std::string text;
  for (const auto& order : orders) {
    if (has_begun(order, now)) text += fmt::format("; still {}: {}", word, describe(order.scope));
  }
  return text;
}

/// Returns how many of the periods are not over yet.
Count schedule(const Instruction& instruction, UnixTime now, std::vector<demand::Downtime>& downtimes) {
  Count kept = 0;
  for (auto period : instruction.periods) {
    if (period.end.value_or(now) < now) continue;
    ++kept;
    period.scope = instruction.scope;
    if (!std::ranges::contains(downtimes, period)) downtimes.push_back(period);
  }
  return kept;
}

std::optional<UnixTime> parse_time(std::string_view word) {
  std::tm parts{};
  const std::string text(word);
  const char* const end = ::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts);
  if (end != text.c_str() + text.size()) return std::nullopt;
  const auto offset = parts.tm_gmtoff;  // timegm clears it.
  return std::max<UnixTime>(::timegm(&parts) - offset, 0);
}

}  // namespace

Result<std::vector<demand::Downtime>> parse_downtime_file(std::string_view text) {
  std::vector<demand::Downtime> periods;
  for (const auto line : split(text, "\n")) {
    const auto words = split(line.substr(0, line.find('#')), " \t\r");
    if (words.empty()) continue;
    const auto start = parse_time(words[0]);
    const auto end = words.size() > 1 ? parse_time(words[1]) : std::nullopt;
    if (!start || words.size() < 2 || (end ? end < start : words[1] != "None")) {
      return fail("line {} is not a start and a later end, such as 2030-01-31T08:00:00+01:00 None",
                  std::count(text.begin(), line.begin(), '\n') + 1);
    }
    periods.push_back({{}, *start, end});
  }
  return periods;
}

std::string describe(const demand::Scope& scope) {
  if (scope.entry.empty()) return scope.group.empty() ? "everything" : "group " + scope.group;
  return "entry " + scope.entry + (scope.group.empty() ? "" : " in group " + scope.group);
}

Result<std::string> obey(const Instruction& instruction, const config::Config& config,
                         const std::set<EntryId>& entries, UnixTime now, State& state) {
  const auto& [verb, source, scope, duration, periods] = instruction;
  auto& [downtimes, drains] = state.orders;
  const auto end = duration.transform([&](Seconds length) { return now + length.count(); });
  state.expire_orders(now);

  switch (verb) {
    case Verb::ignore:
      if (!end) return fail("ignoring a source needs a duration");
      return check_source(source, config, state).transform([&] {
        state.ignored_until[source] = *end;
        return fmt::format("{} is ignored {}: its failures no longer block removal", source, until(end, ""));
      });
    case Verb::heed:
      if (state.ignored_until.erase(source) == 0) return fail("{} is not ignored", source);
      return fmt::format("{} is no longer ignored", source);
    case Verb::down:
      return check_scope(scope, config, entries).transform([&] {
        withdraw(downtimes, scope, now);
        downtimes.push_back({scope, now, end});
        return fmt::format("{} is down {}", describe(scope), until(end, "`glidepath up`"));
      });
    case Verb::schedule:
      return check_scope(scope, config, entries).transform([&] {
        return fmt::format("{} of {} periods are not over, and now apply to {}",
                           schedule(instruction, now, downtimes), periods.size(), describe(scope));
      });
    case Verb::up:
      if (!withdraw(downtimes, scope, now))
        return fail("no downtime was set for {}{}", describe(scope), remaining(downtimes, "down", now));
      return fmt::format("ended the downtime of {}{}", describe(scope), remaining(downtimes, "down", now));
    case Verb::drain:
    case Verb::drain_all:
      return check_scope(scope, config, entries).transform([&] {
        withdraw(drains, scope, now);
        drains.push_back(
            {.scope = scope, .level = verb == Verb::drain_all ? Removal::all : Removal::idle, .end = end});
        return fmt::format("draining {} {}", describe(scope), until(end, "its pilots are gone"));
      });
    case Verb::cancel_drain:
      if (!withdraw(drains, scope, now))
        return fail("no drain was set for {}{}", describe(scope), remaining(drains, "draining", now));
      return fmt::format("stopped draining {}{}", describe(scope), remaining(drains, "draining", now));
  }
  return fail("unknown instruction");
}

}  // namespace glidepath::service
