#include "report/monitor/history.hpp"

#include <algorithm>
#include <ranges>

#include "report/struct_json.hpp"

namespace glidepath::monitor {

using report::Figure;
using report::from_json_as;

ChartHistory::FiguresByGroup ChartHistory::figures_of(const report::StatusReport& status) {
  FiguresByGroup figures;
  for (const auto& group : status.groups) {
    const auto& [jobs, slots, pilots, requests] = group.lower_bounds;
    figures[group.name] = {Figure{group.idle_jobs, jobs},
                           {group.running_jobs, jobs},
                           {group.slots, slots},
                           {group.request.idle, requests},
                           {group.request.max, requests}};
  }
  return figures;
}

void ChartHistory::add_cycle(const report::StatusReport& status) {
  // Cycles are dropped in the order of arrival and not of time, so a clock that jumps erases nothing.
  cycles_.push_back(std::make_shared<Cycle>(status.time.unix_time, figures_of(status)));
  if (cycles_.size() <= capacity) return;
  cycles_.pop_front();
  const auto earliest = (*std::ranges::min_element(cycles_, {}, &Cycle::time))->time;
  std::erase_if(blocks_, [&](const auto& block) { return block.until && block.until < earliest; });
}

void ChartHistory::correct_last_cycle(const report::StatusReport& status) {
  if (cycles_.empty()) return;
  cycles_.back() = std::make_shared<Cycle>(cycles_.back()->time, figures_of(status));
}

void ChartHistory::add_gate(UnixTime time, const std::vector<Reason>& reasons) {
  constexpr std::size_t most_sources = 10;
  const bool was_closed = !blocks_.empty() && !blocks_.back().until;
  if (reasons.empty()) {
    if (was_closed) blocks_.back().until = std::max(time, blocks_.back().from);
    return;
  }
  if (!was_closed) blocks_.push_back({.from = time});
  if (blocks_.size() > capacity) blocks_.pop_front();
  auto& block = blocks_.back();
  for (const auto& reason : reasons) {
    block.reasons.emplace(reason.name());
    // At a start every source is waited for, and none is to blame.
    const bool is_wait = reason.kind == Reason::Kind::settling || reason.kind == Reason::Kind::no_answer_yet;
    if (!is_wait && block.sources.size() < most_sources) block.sources.insert(reason.source);
  }
}

Json ChartHistory::group_json(const std::string& name) const {
  std::array<Json, series.size()> whole, partial;
  Json group{{"name", name}};
  for (const auto& cycle : cycles_) {
    const auto found = cycle->groups.find(name);
    group["configured"].push_back(found != cycle->groups.end());
    for (std::size_t i = 0; i < series.size(); ++i) {
      const auto [count, is_lower_bound] = found == cycle->groups.end() ? Figure{} : found->second[i];
      whole[i].push_back(is_lower_bound ? Json() : or_null(count));
      partial[i].push_back(is_lower_bound ? or_null(count) : Json());
    }
  }
  for (std::size_t i = 0; i < series.size(); ++i) group[series[i]] = std::move(whole[i]);
  for (std::size_t i = 0; i < series.size(); ++i) group["at_least"][series[i]] = std::move(partial[i]);
  return group;
}

Json ChartHistory::to_json() const {
  auto by_time = *this;
  std::ranges::stable_sort(by_time.cycles_, {}, &Cycle::time);
  auto times = Json::array();
  std::set<std::string> names;
  for (const auto& cycle : by_time.cycles_) {
    times.push_back(cycle->time);
    for (const auto& name : cycle->groups | std::views::keys) names.insert(name);
  }
  auto groups = Json::array();
  for (const auto& name : names) groups.push_back(by_time.group_json(name));
  return {{"times", std::move(times)}, {"groups", std::move(groups)}, {"blocked", report::json_of(blocks_)}};
}

ChartHistory ChartHistory::from_json(const Json& json) {
  ChartHistory history;
  const auto& times = json.at("times");
  for (std::size_t at = 0; at < std::min(times.size(), capacity); ++at) {
    Cycle cycle{times.at(at), {}};
    for (const auto& group : json.at("groups")) {
      if (!group.at("configured").at(at).get<bool>()) continue;
      auto& figures = cycle.groups[group.at("name")];
      for (std::size_t i = 0; i < series.size(); ++i) {
        const auto part = from_json_as<std::optional<Count>>(group.at("at_least").at(series[i]).at(at));
        figures[i] = {part ? part : from_json_as<std::optional<Count>>(group.at(series[i]).at(at)),
                      part.has_value()};
      }
    }
    history.cycles_.push_back(std::make_shared<Cycle>(std::move(cycle)));
  }
  history.blocks_ = from_json_as<std::deque<BlockedPeriod>>(json.at("blocked"));
  return history;
}

}  // namespace glidepath::monitor
