#include "cycle/operator_command.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <vector>

namespace glidepath::cycle {
namespace {

using Verb = OperatorCommand::Verb;

Result<> check_name(std::string_view what, const std::string& name, const std::vector<std::string>& known) {
  if (std::ranges::contains(known, name)) return {};
  if (known.empty()) return fail("unknown {} '{}'", what, name);
  return fail("unknown {} '{}'; did you mean '{}'?", what, name, nearest(name, known));
}

Result<> check_source(const std::string& source, const config::Config& config, const State& state) {
  if (source == "pool" || std::ranges::contains(config.pool.collectors, source)) {
    return fail("the pool collector cannot be ignored: without it nothing is known about slots");
  }
  const auto schedds = state.known_schedds.expected(config);
  std::vector<std::string> known(schedds.begin(), schedds.end());
  for (const auto& factory : config.factories) known.push_back(factory.collector);
  return check_name("schedd or Factory collector", source, known);
}

/// A pattern that fits nothing is taken for a slip, as an unknown name is.
Result<> check_pattern(std::string_view what, const std::string& pattern,
                       const std::vector<std::string>& known) {
  const auto fits = [&](const std::string& name) { return fits_pattern(pattern, name); };
  if (pattern.empty() || known.empty() || std::ranges::any_of(known, fits)) return {};
  return check_name(what, pattern, known);
}

Result<> check_scope(const Scope& scope, const config::Config& config, const std::set<EntryId>& entries,
                     const std::set<std::string>& sites) {
  std::vector<std::string> groups{""};
  for (const auto& group : config.groups) groups.push_back(group.name);
  std::vector<std::string> names;
  for (const auto& id : entries) names.insert(names.end(), {id.short_name(), id.name});
  return check_name("group", scope.group, groups)
      .and_then([&] { return check_pattern("entry", scope.entry, names); })
      .and_then([&] { return check_pattern("site", scope.site, {sites.begin(), sites.end()}); });
}

std::string until(std::optional<UnixTime> end, std::string_view otherwise) {
  return fmt::format("until {}", end ? format_time(*end) : std::string(otherwise));
}

bool has_begun(const Downtime& downtime, UnixTime now) { return downtime.start <= now; }
bool has_begun(const Drain&, UnixTime) { return true; }

template <class Order>
bool withdraw(std::vector<Order>& orders, const Scope& scope, UnixTime now) {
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
Count schedule(const OperatorCommand& command, UnixTime now, std::vector<Downtime>& downtimes) {
  Count kept = 0;
  for (auto period : command.periods) {
    if (period.end.value_or(now) < now) continue;
    ++kept;
    period.scope = command.scope;
    period.reason = command.reason;
    std::erase_if(downtimes, [&](const Downtime& each) {
      return each.scope == period.scope && each.start == period.start && each.end == period.end;
    });
    downtimes.push_back(period);
  }
  return kept;
}

/// `up` cannot end these, so it names them.
std::string still_configured(const config::Config& config, UnixTime now) {
  return remaining(with_configured_downtimes({}, config, now).downtimes, "down by the configuration", now);
}

Result<Downtime> parse_period(std::span<const std::string_view> words) {
  const auto start = config::parse_time(words[0]);
  const auto end = words.size() > 1 ? config::parse_time(words[1]) : std::nullopt;
  if (!start || words.size() < 2 || (end ? end < start : words[1] != "None"))
    return fail("is not a start and a later end, such as 2030-01-31T08:00:00+01:00 None");
  if (words.size() > 2) {
    return fail(
        "goes on with '{}', as a Factory's downtime file does; keep only the two times, and name the entry "
        "with --entry",
        fmt::join(words.subspan(2), " "));
  }
  return Downtime{.scope = {}, .start = *start, .end = end};
}

}  // namespace

Result<std::vector<Downtime>> parse_downtime_file(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.contains('\0')) return fail("it has NUL bytes, as UTF-16 does; save it as UTF-8");
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const char line_end = text.contains('\n') ? '\n' : '\r';
  std::vector<Downtime> periods;
  for (const auto line : split(text, "\r\n")) {
    const auto words = split(line.substr(0, line.find('#')), " \t");
    if (words.empty()) continue;
    const auto period = parse_period(words);
    if (!period)
      return fail("line {} {}", std::count(text.begin(), line.begin(), line_end) + 1, period.error());
    periods.push_back(*period);
  }
  return periods;
}

std::string describe(const Scope& scope) {
  if (!scope.names_entries()) return scope.group.empty() ? "everything" : "group " + scope.group;
  std::string text = scope.entry.empty() ? "" : "entry " + scope.entry;
  if (!scope.site.empty()) text += (text.empty() ? "site " : " at site ") + scope.site;
  return scope.group.empty() ? text : text + " in group " + scope.group;
}

Result<std::string> apply(const OperatorCommand& command, const config::Config& config,
                          const std::set<EntryId>& entries, UnixTime now, State& state,
                          const std::set<std::string>& sites) {
  const auto& [verb, source, scope, duration, periods, reason] = command;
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
    case Verb::cancel_ignore:
      if (state.ignored_until.erase(source) == 0) return fail("{} is not ignored", source);
      return fmt::format("{} is no longer ignored", source);
    case Verb::down:
      return check_scope(scope, config, entries, sites).transform([&] {
        withdraw(downtimes, scope, now);
        downtimes.push_back({scope, now, end, reason});
        return fmt::format("{} is down {}{}", describe(scope), until(end, "`glidepath up`"),
                           reason.empty() ? "" : ": " + reason);
      });
    case Verb::schedule:
      return check_scope(scope, config, entries, sites).transform([&] {
        return fmt::format("{} of {} periods are not over, and now apply to {}",
                           schedule(command, now, downtimes), periods.size(), describe(scope));
      });
    case Verb::up: {
      const bool ended = withdraw(downtimes, scope, now);
      const auto others = remaining(downtimes, "down", now) + still_configured(config, now);
      if (!ended) return fail("no downtime was set for {}{}", describe(scope), others);
      return fmt::format("ended the downtime of {}{}", describe(scope), others);
    }
    case Verb::drain:
    case Verb::drain_all:
      return check_scope(scope, config, entries, sites).transform([&] {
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
  return fail("unknown command");
}

}  // namespace glidepath::cycle
