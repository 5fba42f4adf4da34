#include "report/monitor/history.hpp"

#include <algorithm>
#include <ranges>

#include "report/overview.hpp"

namespace glidepath::monitor {
namespace {

constexpr std::size_t most_sources = 10;

std::optional<Count> count_from(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<Count>());
}

}  // namespace

void ChartHistory::add_cycle(const cycle::Status& status) {
  Cycle cycle{status.now.unix_time, {}};
  for (const auto& group : status.decisions->groups) {
    const auto& plan = *group.plan;
    const auto seen = [&](Count count) {
      return Figure{plan.visibility == Visibility::blind ? std::nullopt : std::optional(count)};
    };
    const auto jobs = [&](Count count) {
      return Figure{seen(count).count, plan.visibility == Visibility::full};
    };
    auto slots = seen(plan.slots.group.total);
    slots.whole = !status.input->snapshot.pool || !status.input->snapshot.pool->young;
    RequestTotals sent;
    for (const auto& entry : group.entries) sent.add(entry);
    const bool all_factories = report::failing_factories(*group.group, status.input->snapshot).empty();
    cycle.groups[group.group->name] = {jobs(plan.jobs.counts.idle), jobs(plan.jobs.counts.running), slots,
                                       Figure{sent.idle, all_factories}, Figure{sent.max, all_factories}};
  }
  // What came first goes first, whatever its time says, so a clock that jumps erases nothing.
  cycles_.push_back(std::make_shared<Cycle>(std::move(cycle)));
  if (cycles_.size() <= capacity) return;
  cycles_.pop_front();
  const auto earliest = (*std::ranges::min_element(cycles_, {}, &Cycle::time))->time;
  std::erase_if(blocks_, [&](const Block& block) { return block.until && block.until < earliest; });
}

void ChartHistory::add_gate(UnixTime time, const std::vector<Reason>& reasons) {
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
  std::array<Json, series.size()> whole;
  std::array<Json, series.size()> partial;
  auto configured = Json::array();
  for (const auto& cycle : cycles_) {
    const auto found = cycle->groups.find(name);
    configured.push_back(found != cycle->groups.end());
    for (std::size_t i = 0; i < series.size(); ++i) {
      const auto figure = found == cycle->groups.end() ? Figure{} : found->second[i];
      whole[i].push_back(figure.whole ? or_null(figure.count) : Json());
      partial[i].push_back(figure.whole ? Json() : or_null(figure.count));
    }
  }
  Json group{{"name", name}, {"configured", std::move(configured)}};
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
  auto blocked = Json::array();
  for (const auto& [from, until, reasons, sources] : blocks_)
    blocked.push_back(
        {{"from", from}, {"until", or_null(until)}, {"reasons", reasons}, {"sources", sources}});
  return {{"times", std::move(times)}, {"groups", std::move(groups)}, {"blocked", std::move(blocked)}};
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
        const auto part = count_from(group.at("at_least").at(series[i]).at(at));
        figures[i] = part ? Figure{part, false} : Figure{count_from(group.at(series[i]).at(at))};
      }
    }
    history.cycles_.push_back(std::make_shared<Cycle>(std::move(cycle)));
  }
  for (const auto& block : json.at("blocked")) {
    history.blocks_.push_back(
        {block.at("from"), count_from(block.at("until")), block.at("reasons"), block.at("sources")});
  }
  return history;
}

}  // namespace glidepath::monitor
