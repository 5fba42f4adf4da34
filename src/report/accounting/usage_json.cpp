#include "report/accounting/usage_json.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace glidepath::accounting {
namespace {

/// A row is a group, a site, these figures, the account and the other figures. Before 0.5.0 it ended here.
constexpr std::size_t first_figures = 3;
constexpr std::size_t account_place = 2 + first_figures;

Json stored_waits(const Waits& waits) {
  return {{"known_seconds", waits.known_seconds},       {"partial_seconds", waits.partial_seconds},
          {"idle_job_seconds", waits.idle_job_seconds}, {"started", waits.started},
          {"waited_seconds", waits.waited_seconds},     {"by_length", waits.by_length}};
}

Waits waits_from(const Json& json, Count seconds) {
  // So that no sum over all hours can overflow.
  const auto figure = [&](const char* name, Count most = 10'000'000'000'000) {
    return std::clamp<Count>(json.at(name), 0, most);
  };
  Waits waits{.known_seconds = figure("known_seconds", seconds),
              .partial_seconds = figure("partial_seconds", seconds),
              .idle_job_seconds = figure("idle_job_seconds"),
              .started = figure("started"),
              .waited_seconds = figure("waited_seconds")};
  for (const auto& row : json.at("by_length"))
    waits.by_length[row.at(0)] = std::clamp<Count>(row.at(1), 0, 1'000'000'000);
  return waits;
}

/// Short, and never so large that the file would be refused.
Json stored_figure(double figure) {
  figure = std::min(figure, 1e18);
  return figure == std::trunc(figure) ? Json(static_cast<Count>(figure)) : Json(figure);
}

Json stored_row(const UsageKey& key, const Use& use) {
  Json::array_t row{key.group, key.site};
  for (const auto figure : figures_of_use) {
    if (row.size() == account_place) row.emplace_back(key.account);
    row.push_back(stored_figure(use.*figure));
  }
  while (row.size() > account_place + 1 && row.back() == 0) row.pop_back();
  return row;
}

void add_row(const Json& row, UsageRows& rows) {
  UsageKey key{row.at(0), row.at(1), row.size() > account_place ? row.at(account_place) : ""};
  auto& use = rows.try_emplace(rows.end(), std::move(key))->second;
  for (std::size_t place = 2; const auto figure : figures_of_use) {
    if (place == account_place) ++place;
    if (place > account_place && place >= row.size()) break;
    use.*figure += row.at(place++).get<double>();
  }
}

}  // namespace

Json stored_usage(const Usage& usage) {
  auto rows = Json::array();
  for (const auto& [key, use] : usage.core_seconds) rows.push_back(stored_row(key, use));
  auto waits = Json::object();
  for (const auto& [group, each] : usage.waits) waits[group] = stored_waits(each);
  Json json{{"known_seconds", usage.known_seconds},
            {"gpus_known_seconds", usage.gpus_known_seconds},
            {"absent_known_seconds", usage.absent_known_seconds},
            {"core_seconds", std::move(rows)},
            {"waits", std::move(waits)}};
  for (const auto [from, until] : usage.lacks) json["lacks"].push_back({from, until});
  return json;
}

Usage usage_from(const Json& json, Count seconds) {
  Usage usage{.known_seconds = std::clamp<Count>(json.at("known_seconds"), 0, seconds)};
  const auto of_the_known = [&](const char* name) {
    return std::clamp<Count>(json.value(name, Count{0}), 0, usage.known_seconds);
  };
  usage.gpus_known_seconds = of_the_known("gpus_known_seconds");
  usage.absent_known_seconds = of_the_known("absent_known_seconds");
  for (const auto& row : json.at("core_seconds")) add_row(row, usage.core_seconds);
  for (const auto& range : json.value("lacks", Json::array()))
    usage.lacks.push_back({range.at(0), range.at(1)});
  if (!json.contains("waits")) return usage;  // Before 0.4.0.
  for (const auto& each : json.at("waits").items())
    usage.waits[each.key()] = waits_from(each.value(), seconds);
  return usage;
}

}  // namespace glidepath::accounting
