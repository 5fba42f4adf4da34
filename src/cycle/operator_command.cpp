#include "cycle/operator_command.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <vector>

namespace glidepath::cycle {
namespace {

using Kind = SourceId::Kind;
using Verb = OperatorCommand::Verb;

std::unexpected<std::string> unknown(std::string_view what, const std::string& name,
                                     const std::set<std::string>& known) {
  if (known.empty()) return fail("unknown {} '{}'", what, name);
  return fail("unknown {} '{}'; did you mean '{}'?", what, name,
              nearest(name, std::vector(known.begin(), known.end())));
}

Result<SourceId> source_named(const OperatorCommand& command, const config::Config& config,
                              const State& state) {
  const auto& name = command.source;
  std::set<std::string> schedds;
  std::set<std::string> factories;
  if (command.kind != Kind::factory) schedds = state.known_schedds.expected(config);
  if (command.kind != Kind::schedd) {
    for (const auto& factory : config.factories) factories.insert(factory.collector);
  }
  if (schedds.contains(name) && factories.contains(name))
    return fail("'{}' is both a schedd and a Factory's collector; add --kind schedd or --kind factory", name);
  if (schedds.contains(name)) return SourceId{Kind::schedd, name};
  if (factories.contains(name)) return SourceId{Kind::factory, name};
  if (name == "pool" || std::ranges::contains(config.pool.collectors, name))
    return fail("the pool collector cannot be ignored: without it nothing is known about slots");
  if (command.kind == Kind::factory) return unknown("Factory collector", name, factories);
  schedds.merge(factories);
  return unknown(command.kind ? "schedd" : "schedd or Factory collector", name, schedds);
}

/// The entries and sites that an order may name.
struct KnownNames {
  std::set<std::string> entries;
  std::set<std::string> sites;
  bool some_entry_is_covered = false;
  std::string silent_factory;  // One that has never told us its entries.

  KnownNames(const Scope& scope, const config::Config& config, const State& state) {
    for (const auto& factory : config.factories) {
      const auto offered = state.offered.find(factory.collector);
      if (offered == state.offered.end()) {
        silent_factory = factory.collector;
        continue;
      }
      for (const auto& [name, site] : offered->second) {
        const EntryId id{factory.collector, name};
        entries.insert({id.name, id.short_name()});
        sites.insert(site);
        some_entry_is_covered |= scope.covers(scope.group, id, site);
      }
    }
    for (const auto& memory : state.groups | std::views::values) {
      for (const auto& id : memory.entries | std::views::keys) entries.insert({id.name, id.short_name()});
    }
  }
};

bool fits_any(const std::string& pattern, const std::set<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) { return fits_pattern(pattern, name); });
}

/// A name or a pattern that fits nothing is taken for a slip. Returns a note if it could not be checked.
Result<std::string> check_scope(const Scope& scope, const config::Config& config, const State& state) {
  std::set<std::string> groups;
  for (const auto& group : config.groups) groups.insert(group.name);
  if (!scope.group.empty() && !groups.contains(scope.group)) return unknown("group", scope.group, groups);
  if (!scope.names_entries()) return "";

  const KnownNames known(scope, config, state);
  if (known.some_entry_is_covered) return "";
  if (!scope.entry.empty() && !known.entries.empty()) {
    if (!fits_any(scope.entry, known.entries)) return unknown("entry", scope.entry, known.entries);
    if (scope.site.empty()) return "";
  }
  if (!known.silent_factory.empty()) {
    return fmt::format("; the name could not be checked, as Factory {} has not listed its entries yet",
                       known.silent_factory);
  }
  if (!fits_any(scope.site, known.sites)) return unknown("site", scope.site, known.sites);
  return fail("entry '{}' is not at site '{}'", scope.entry, scope.site);
}

Result<config::Budget> check_budget(const std::string& name, const config::Config& config, UnixTime now) {
  const auto* const tier = config.tier_named(name);
  if (tier == nullptr)
    return unknown("tier", name,
                   std::ranges::to<std::set>(config.tiers | std::views::transform(&config::Tier::name)));
  if (!tier->budget) return fail("tier {} has no budget", name);
  if (!tier->budget->term.contains(now))
    return fail("the budget of tier {} has {}", name, now < tier->budget->term.begin ? "not begun" : "ended");
  return *tier->budget;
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
  std::set<std::pair<UnixTime, std::optional<UnixTime>>> periods;
  Count kept = 0;
  for (const auto& period : command.periods) {
    if (period.end.value_or(now) < now) continue;
    ++kept;
    periods.emplace(period.start, period.end);
  }
  std::erase_if(downtimes, [&](const Downtime& each) {
    return each.scope == command.scope && periods.contains({each.start, each.end});
  });
  for (const auto& [start, end] : periods) downtimes.push_back({command.scope, start, end, command.reason});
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
    return fail("is not a start and a later end on days that exist, such as 2030-01-31T08:00:00+01:00 None");
  if (words.size() > 2) {
    return fail(
        "goes on with '{}', as a Factory's downtime file does; keep only the two times, and name the entry "
        "with --entry",
        fmt::join(words.subspan(2), " "));
  }
  return Downtime{.scope = {}, .start = *start, .end = end};
}

}  // namespace

Result<std::vector<Downtime>> parse_downtime_file(std::string_view bytes) {
  const auto read = text_in(bytes);
  if (!read) return std::unexpected(read.error());
  const auto text = *read;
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

namespace {

Result<std::string> apply_here(const OperatorCommand& command, const config::Config& config, UnixTime now,
                               State& state) {
  const auto& [verb, source, kind, scope, duration, periods, reason, tier, spent] = command;
  auto& [downtimes, drains] = state.orders;
  const auto end = duration.transform([&](Seconds length) { return now + length.count(); });
  state.expire_orders(now);

  switch (verb) {
    case Verb::ignore:
      if (!end) return fail("ignoring a source needs a duration");
      return source_named(command, config, state).transform([&](const SourceId& id) {
        state.ignored_until[id] = *end;
        return fmt::format("{} is ignored {}: its failures no longer block removal", id.label(),
                           until(end, ""));
      });
    case Verb::heed: {
      // Without a kind it ends both, which can only block removal.
      const auto is_named = [&](const auto& each) {
        return each.first.name == source && each.first.kind == kind.value_or(each.first.kind);
      };
      if (std::erase_if(state.ignored_until, is_named) == 0) return fail("{} is not ignored", source);
      return fmt::format("{} is no longer ignored", kind ? SourceId{*kind, source}.label() : source);
    }
    case Verb::down:
      return check_scope(scope, config, state).transform([&](const std::string& note) {
        withdraw(downtimes, scope, now);
        downtimes.push_back(
            {scope, 0, end, reason});  // From `now`, a clock that is set back would suspend it.
        return fmt::format("{} is down {}{}{}", describe(scope), until(end, "`glidepath up`"),
                           reason.empty() ? "" : ": " + reason, note);
      });
    case Verb::schedule:
      return check_scope(scope, config, state).transform([&](const std::string& note) {
        return fmt::format("{} of {} periods are not over, and now apply to {}{}",
                           schedule(command, now, downtimes), periods.size(), describe(scope), note);
      });
    case Verb::up: {
      const bool ended = withdraw(downtimes, scope, now);
      const auto others = remaining(downtimes, "down", now) + still_configured(config, now);
      if (!ended) return fail("no downtime was set for {}{}", describe(scope), others);
      return fmt::format("ended the downtime of {}{}", describe(scope), others);
    }
    case Verb::drain:
    case Verb::drain_all:
      return check_scope(scope, config, state).transform([&](const std::string& note) {
        withdraw(drains, scope, now);
        drains.push_back(
            {.scope = scope, .level = verb == Verb::drain_all ? Removal::all : Removal::idle, .end = end});
        return fmt::format("draining {} {}{}", describe(scope), until(end, "its pilots are gone"), note);
      });
    case Verb::cancel_drain:
      if (!withdraw(drains, scope, now))
        return fail("no drain was set for {}{}", describe(scope), remaining(drains, "draining", now));
      return fmt::format("stopped draining {}{}", describe(scope), remaining(drains, "draining", now));
    case Verb::budget:
      return check_budget(tier, config, now).transform([&](const config::Budget& budget) {
        state.stated_spent[tier] = {spent, now};
        return fmt::format(
            "tier {} has spent {:.12g} of {:.12g} in this period, and is counted on from there{}", tier,
            spent, budget.amount, budget.spent_file ? "; a higher figure in its spent_file still holds" : "");
      });
  }
  return fail("unknown command");
}

}  // namespace

Result<std::string> apply(const OperatorCommand& command, const config::Config& config, UnixTime now,
                          State& state) {
  auto message = apply_here(command, config, now, state);
  constexpr std::array passed_on{Verb::down, Verb::up, Verb::schedule, Verb::budget};
  if (!message || !config.ha || !std::ranges::contains(passed_on, command.verb)) return message;
  auto downtimes = state.shared_downtimes();
  downtimes.number_new(config.ha->instance, now);
  state.set_downtimes(std::move(downtimes));
  return fmt::format("{}; {} gets this as soon as it reads this instance's next heartbeat", *message,
                     config.ha->peer());
}

}  // namespace glidepath::cycle
