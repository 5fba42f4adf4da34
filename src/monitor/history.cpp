#include "monitor/history.hpp"

#include <array>
#include <ranges>

#include "service/json.hpp"

namespace glidepath::monitor {
namespace {

struct Series {
  const char* name;
  const char* in_group;             // A JSON pointer.
  bool needs_every_schedd = false;  // Or a part would be drawn as a fall.
};

constexpr std::array all_series{Series{"idle_jobs", "/idle_jobs", true},
                                Series{"running_jobs", "/running_jobs", true}, Series{"slots", "/slots"},
                                Series{"request_idle", "/request/idle"},
                                Series{"request_max", "/request/max"}};

}  // namespace

void History::add_cycle(UnixTime time, std::string_view status) {
  const auto json = Json::parse(status);
  Cycle cycle{time, {}};
  for (const auto& group : json.at("groups")) {
    auto& figures = cycle.groups[group.at("name")];
    for (const auto& series : all_series) {
      const auto& figure = group.at(Json::json_pointer(series.in_group));
      const bool known = !figure.is_null() && (!series.needs_every_schedd || group.at("view") == "full");
      figures.push_back(known ? std::optional(figure.get<std::int64_t>()) : std::nullopt);
    }
  }
  // The wall clock may be set back, and a chart cannot go back with it.
  while (!cycles_.empty() && cycles_.back()->time > time) cycles_.pop_back();
  cycles_.push_back(std::make_shared<Cycle>(std::move(cycle)));
  if (cycles_.size() > capacity) cycles_.pop_front();
  std::erase_if(blocks_,
                [&](const Block& block) { return block.until && block.until < cycles_.front()->time; });
}

void History::add_gate(UnixTime time, const std::vector<safety::Reason>& reasons) {
  const bool was_closed = !blocks_.empty() && !blocks_.back().until;
  if (reasons.empty()) {
    if (was_closed) blocks_.back().until = time;
    return;
  }
  if (!was_closed) blocks_.push_back({.from = time});
  if (blocks_.size() > capacity) blocks_.pop_front();
  for (const auto& reason : reasons) blocks_.back().reasons.emplace(reason.name);
}

std::string History::to_json() const {
  auto times = Json::array();
  for (const auto& cycle : cycles_) times.push_back(cycle->time);

  std::set<std::string> names;
  for (const auto& cycle : cycles_) {
    for (const auto& name : cycle->groups | std::views::keys) names.insert(name);
  }
  auto groups = Json::array();
  for (const auto& name : names) {
    std::array<Json, all_series.size()> columns;
    auto configured = Json::array();
    for (const auto& cycle : cycles_) {
      const auto found = cycle->groups.find(name);
      const bool there = found != cycle->groups.end();
      configured.push_back(there);
      for (std::size_t i = 0; i < columns.size(); ++i)
        columns[i].push_back(there ? or_null(found->second[i]) : Json());
    }
    groups.push_back({{"name", name}, {"configured", std::move(configured)}});
    for (std::size_t i = 0; i < columns.size(); ++i)
      groups.back()[all_series[i].name] = std::move(columns[i]);
  }

  auto blocked = Json::array();
  for (const auto& [from, until, reasons] : blocks_)
    blocked.push_back({{"from", from}, {"until", or_null(until)}, {"reasons", reasons}});
  return dump({{"times", std::move(times)}, {"groups", std::move(groups)}, {"blocked", std::move(blocked)}});
}

}  // namespace glidepath::monitor
