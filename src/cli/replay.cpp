#include <fmt/ranges.h>

#include <iostream>
#include <ranges>

#include "cli/commands.hpp"
#include "cli/tables.hpp"
#include "records/record_store.hpp"
#include "version.hpp"

namespace glidepath::cli {
namespace {

Json to_json(Count number, const records::Summary& summary) {
  return {{"record", number},
          {"time", format_time(summary.time)},
          {"cycle", summary.cycle},
          {"gate", {{"open", summary.closed_by.empty()}, {"closed_by", summary.closed_by}}},
          {"idle_pilots", summary.idle_pilots},
          {"removing", summary.removing},
          {"change", summary.change.empty() ? Json() : Json(summary.change)}};
}

std::vector<std::string> reasons_of(const EntryDecision& entry) {
  const auto names = entry.reasons | std::views::transform(&Reason::name);
  return {names.begin(), names.end()};
}

Json to_json(const std::string& group, const EntryDecision& entry) {
  return {{"group", group},
          {"factory", entry.id().collector},
          {"entry", entry.id().name},
          {"idle", entry.idle},
          {"max", entry.max},
          {"proposed", to_string(entry.plan->removal.level)},
          {"permitted", to_string(entry.permitted())},
          {"margin", entry.margin},
          {"reasons", reasons_of(entry)},
          {"not_sent", or_null(entry.not_sent)}};
}

ExitCode list(const Invocation& invocation, const records::RecordStore& store) {
  auto json = Json::array();
  std::vector<std::vector<std::string>> rows{
      {"RECORD", "TIME", "CYCLE", "IDLE_PILOTS", "REMOVING", "CHANGE", "GATE"}};
  for (const auto number : store.items() | std::views::keys) {
    const auto summary = store.summary(number);
    if (!summary) {
      json.push_back({{"record", number}, {"error", summary.error()}});
      rows.push_back({std::to_string(number), "?", "?", "?", "?", "?", summary.error()});
      continue;
    }
    json.push_back(to_json(number, *summary));
    rows.push_back({std::to_string(number), format_time(summary->time), std::to_string(summary->cycle),
                    std::to_string(summary->idle_pilots), std::to_string(summary->removing),
                    summary->change.empty() ? "-" : summary->change,
                    summary->closed_by.empty() ? "open" : first_few(summary->closed_by, 1)});
  }
  if (invocation.json) {
    std::cout << dump({{"records", json}}, 2) << '\n';
  } else if (json.empty()) {
    std::cout << "No cycle is recorded. The service records them unless records.megabytes is 0.\n";
  } else {
    print_table(rows);
  }
  return success;
}

ExitCode recompute(const Invocation& invocation, Count number, const records::Record& record) {
  const auto decisions = records::replay(record.cycle);
  const auto differences = records::differences(record, *decisions);
  const bool newer_rules = !differences.empty() && records::newer_rules_explain(record, *decisions);
  auto requests = Json::array();
  Rows rows{{"GROUP", "ENTRY", "IDLE", "MAX", "PROPOSED", "PERMITTED", "REASONS"}};
  for (const auto& group : decisions->groups) {
    for (const auto& entry : group.entries) {
      requests.push_back(to_json(group.group->name, entry));
      auto reasons = reasons_of(entry);
      if (entry.not_sent) reasons.push_back("not sent: " + printable(*entry.not_sent));
      rows.push_back({group.group->name, entry.id().name, std::to_string(entry.idle),
                      std::to_string(entry.max), std::string(to_string(entry.plan->removal.level)),
                      std::string(to_string(entry.permitted())),
                      fmt::format("{}", fmt::join(reasons, ", "))});
    }
  }

  const auto& summary = record.summary;
  if (invocation.json) {
    auto json = to_json(number, summary);
    json.update({{"same", differences.empty()},
                 {"newer_rules", newer_rules},
                 {"differences", differences},
                 {"requests", requests}});
    std::cout << dump(json, 2) << '\n';
    return differences.empty() || newer_rules ? success : runtime_failure;
  }
  std::cout << printable(fmt::format("Record {}: cycle {} at {}, gate {}", number, summary.cycle,
                                     format_time(summary.time),
                                     summary.closed_by.empty()
                                         ? "open"
                                         : fmt::format("closed by {}", fmt::join(summary.closed_by, ", "))))
            << "\n\n";
  print_table(rows);
  for (const auto& [group, planned] : std::views::zip(decisions->config->groups, record.cycle.memories)) {
    if (!planned)
      std::cout << "\nGroup " << group.name << " failed to plan in this cycle, and held its requests.\n";
  }
  if (differences.empty()) {
    std::cout << fmt::format("\nRecomputed from its inputs: all {} requests are the same as recorded.\n",
                             requests.size());
    return success;
  }
  for (const auto& line : differences) std::cout << "\ndiffers: " << printable(line);
  std::cout << '\n';
  if (newer_rules) return success;
  return give_up(fmt::format("{} requests differ between version {}, which recorded them, and {}",
                             differences.size(), summary.version, GLIDEPATH_VERSION));
}

}  // namespace

ExitCode replay(const Invocation& invocation, std::optional<Count> record) {
  const auto store = records::RecordStore::open(invocation.state_dir);
  if (!store) return give_up(store.error());
  if (!record) return list(invocation, *store);
  const auto opened = store->record(*record);
  return opened ? recompute(invocation, *record, *opened) : give_up(opened.error());
}

}  // namespace glidepath::cli
