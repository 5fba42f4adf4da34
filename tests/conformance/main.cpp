// Runs recorded scenarios through the planner, and compares what it proposes with what they expect.

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "conformance/scenario.hpp"
#include "demand/plan.hpp"
#include "migrate/import/python/translate.hpp"
#include "model/decision.hpp"
#include "publish/statistics.hpp"

namespace glidepath::conformance {
namespace {

json entry_outcome(const EntryPlan& plan, const IdleStreaks& history, const std::string& credential) {
  const auto& [jobs, slots, skipped, broke] = plan.counts.value();
  std::set<std::string> limits;
  for (const auto& triggered : plan.size.limits_triggered) limits.emplace(triggered.name());
  json monitor;
  for (const auto& [name, value] : publish::request_statistics(*plan.counts, {&credential, 1}, 0)) {
    monitor[name] = value.integer().value();
  }
  return {
      {"entry", plan.entry->id.name},
      {"ReqIdleGlideins", EntryDecision(plan).idle},
      {"ReqMaxGlideins", plan.size.max},
      {"ReqRemoveExcess", to_string(plan.removal.level)},
      {"ReqRemoveExcessMargin", plan.removal.margin},
      {"idle",
       {{"count", jobs.idle.jobs()},
        {"prop", jobs.idle.proportional()},
        {"prop_mc", jobs.idle.pilots(jobs.cpus_per_pilot)},
        {"hereonly", jobs.idle.jobs_only_here()}}},
      {"old",
       {{"count", jobs.old.jobs()},
        {"prop", jobs.old.proportional()},
        {"prop_mc", jobs.old.pilots(jobs.cpus_per_pilot)}}},
      {"running",
       {{"count", jobs.running},
        {"here_jobs", jobs.running_here},
        {"here_glideins", jobs.pilots_running_jobs}}},
      {"slots",
       {{"total", slots.total}, {"idle", slots.idle}, {"running", slots.running}, {"failed", slots.failed}}},
      {"cores", {{"total", slots.total_cores}, {"idle", slots.idle_cores}, {"running", slots.running_cores}}},
      {"want_idle", plan.size.idle},
      {"limits", limits},
      {"history", {history.no_idle_jobs, history.no_slot_in_use, history.no_slots}},
      {"monitor", monitor}};
}

json cycle_outcome(const demand::PlanInput& input, const GroupPlan& plan, const std::string& credential) {
  const auto pair = [](const SlotTotals& totals) { return json{totals.total, totals.idle}; };
  json outcome{{"blacklisted", json::array()},
               {"unmatched_idle", plan.jobs.unmatched_idle},
               {"totals",
                {{"group", pair(plan.slots.group)},
                 {"frontend", pair(plan.slots.frontend)},
                 {"global", pair(plan.slots.global)}}},
               {"entries", json::array()}};
  for (const auto& [name, schedd] : input.snapshot.pool->schedds) {
    if (schedd.curbed || !input.group.schedds.include(name)) outcome["blacklisted"].push_back(name);
  }
  for (const auto& entry : plan.entries) {
    outcome["entries"].push_back(
        entry_outcome(entry, plan.memory.entries.at(entry.entry->id).history, credential));
  }
  return outcome;
}

/// Puts the lists whose order means nothing into a form that ignores it.
json unordered(json outcome) {
  if (outcome.contains("blacklisted"))
    std::sort(outcome["blacklisted"].begin(), outcome["blacklisted"].end());
  auto by_name = json::object();
  for (auto& entry : outcome.at("entries")) {
    auto name = entry.at("entry").get<std::string>();
    while (by_name.contains(name)) name += '+';
    by_name[name] = std::move(entry);
  }
  outcome["entry count"] = outcome["entries"].size();
  outcome["entries"] = std::move(by_name);
  return outcome;
}

/// Every expected value must be there and equal. Ours may have more.
void compare(const json& expected, const json& actual, const std::string& path,
             std::vector<std::string>& differences) {
  if (expected.is_object() && actual.is_object()) {
    for (const auto& [key, value] : expected.items()) {
      static const json absent;
      compare(value, actual.contains(key) ? actual[key] : absent, fmt::format("{}: {}", path, key),
              differences);
    }
  } else if (expected != actual) {
    differences.push_back(fmt::format("{}: expected {}, got {}", path, expected.dump(), actual.dump()));
  }
}

std::vector<std::string> run(json scenario) {
  const auto config = config_of(scenario);
  const std::string credential = scenario.at("config").at("credential_id");
  if (scenario.at("cycles").empty()) return {"it has no cycle"};

  std::vector<std::string> differences;
  GroupMemory memory;
  int number = 0;
  for (auto& cycle : scenario.at("cycles")) {
    const auto where = fmt::format("cycle {}", ++number);
    if (!cycle.value("fail", json()).empty())
      return {where + ": it expects a failure to be read as an empty answer"};
    for (const auto* part : {"schedds", "slots", "entries"}) {
      if (cycle.contains(part)) scenario[part] = std::move(cycle[part]);
    }
    const UnixTime now = cycle.at("now");
    const auto snapshot = sight_of(scenario, *config, now);
    const auto orders = orders_of(scenario, cycle);
    const demand::PlanInput input{*config, config->groups.at(0), snapshot, orders, now};
    auto plan = demand::plan_group(input, std::move(memory));
    if (plan.visibility == Visibility::blind) return {where + ": none of its schedds has an ad"};
    compare(unordered(cycle.at("expected")), unordered(cycle_outcome(input, plan, credential)), where,
            differences);
    memory = std::move(plan.memory);
  }
  return differences;
}

/// Puts our translation of the scenario's Python in the place of its own.
void translate_match(json& config) {
  const auto match = python::translate(config.at("match_expr").get<std::string>(), python::Accept::only_true);
  if (!match) throw std::invalid_argument("match_expr: " + match.error());
  config["match_classad"] = *match;
}

int run_all(std::istream& input, bool from_python) {
  constexpr std::size_t most_shown = 8;
  int passed = 0;
  int failed = 0;
  int number = 0;
  for (std::string line; std::getline(input, line);) {
    auto name = fmt::format("line {}", ++number);
    if (trim(line).empty()) continue;
    std::vector<std::string> differences;
    try {
      auto scenario = json::parse(line);
      name = scenario.value("name", name);
      if (from_python) translate_match(scenario.at("config"));
      differences = run(std::move(scenario));
    } catch (const std::exception& error) {
      differences = {fmt::format("not a usable scenario: {}", error.what())};
    }
    ++(differences.empty() ? passed : failed);
    if (!differences.empty()) std::cout << "FAIL " << name << '\n';
    for (std::size_t i = 0; i < std::min(differences.size(), most_shown); ++i)
      std::cout << "  " << differences[i] << '\n';
    if (differences.size() > most_shown)
      std::cout << "  and " << differences.size() - most_shown << " more\n";
  }
  if (passed + failed == 0) std::cerr << "error: the input holds no scenario\n";
  std::cout << passed << " passed, " << failed << " failed\n";
  return failed == 0 && passed > 0 ? 0 : 1;
}

}  // namespace
}  // namespace glidepath::conformance

int main(int argc, char** argv) {
  const bool from_python = argc == 3 && std::string_view(argv[1]) == "--python";
  if (argc != (from_python ? 3 : 2) || std::string_view(argv[argc - 1]) != "-") {
    std::cerr << "usage: ./dev conformance [--python] FILE\n";
    return 2;
  }
  std::ios::sync_with_stdio(false);
  return glidepath::conformance::run_all(std::cin, from_python);
}
