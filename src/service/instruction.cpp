#include "service/instruction.hpp"

#include <algorithm>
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

template <class Order>
bool withdraw(std::vector<Order>& orders, const demand::Scope& scope) {
  return std::erase_if(orders, [&](const Order& order) { return order.scope == scope; }) > 0;
}

template <class Order>
std::string remaining(const std::vector<Order>& orders, std::string_view word) {
  std::string text;
  for (const auto& order : orders) text += fmt::format("; still {}: {}", word, describe(order.scope));
  return text;
}

}  // namespace

std::string describe(const demand::Scope& scope) {
  if (scope.entry.empty()) return scope.group.empty() ? "everything" : "group " + scope.group;
  return "entry " + scope.entry + (scope.group.empty() ? "" : " in group " + scope.group);
}

Result<std::string> obey(const Instruction& instruction, const config::Config& config,
                         const std::set<EntryId>& entries, UnixTime now, State& state) {
  const auto& [verb, source, scope, duration] = instruction;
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
        withdraw(downtimes, scope);
        downtimes.push_back({scope, now, end});
        return fmt::format("{} is down {}", describe(scope), until(end, "`glidepath up`"));
      });
    case Verb::up:
      if (!withdraw(downtimes, scope))
        return fail("no downtime was set for {}{}", describe(scope), remaining(downtimes, "down"));
      return fmt::format("ended the downtime of {}{}", describe(scope), remaining(downtimes, "down"));
    case Verb::drain:
    case Verb::drain_all:
      return check_scope(scope, config, entries).transform([&] {
        withdraw(drains, scope);
        drains.push_back(
            {.scope = scope, .level = verb == Verb::drain_all ? Removal::all : Removal::idle, .end = end});
        return fmt::format("draining {} {}", describe(scope), until(end, "its pilots are gone"));
      });
    case Verb::cancel_drain:
      if (!withdraw(drains, scope))
        return fail("no drain was set for {}{}", describe(scope), remaining(drains, "draining"));
      return fmt::format("stopped draining {}{}", describe(scope), remaining(drains, "draining"));
  }
  return fail("unknown instruction");
}

}  // namespace glidepath::service
