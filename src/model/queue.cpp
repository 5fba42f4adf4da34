#include "model/queue.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>
#include <utility>

namespace glidepath {

JobCounts& JobCounts::operator+=(const JobCounts& other) {
  idle += other.idle;
  idle_10m += other.idle_10m;
  idle_1h += other.idle_1h;
  idle_voms += other.idle_voms;
  running += other.running;
  return *this;
}

JobCounts JobCounts::take(Count idle_jobs) {
  JobCounts taken{.running = std::exchange(running, 0)};
  const auto share =
      idle > 0 ? std::clamp(static_cast<double>(idle_jobs) / static_cast<double>(idle), 0.0, 1.0) : 0;
  for (const auto count :
       {&JobCounts::idle, &JobCounts::idle_10m, &JobCounts::idle_1h, &JobCounts::idle_voms}) {
    taken.*count = std::llround(share * static_cast<double>(this->*count));
    this->*count -= taken.*count;
  }
  return taken;
}

void IdleSince::include(const IdleSince& other) {
  if (other.time != 0 && (time == 0 || other.time < time)) time = other.time;
  or_earlier |= other.or_earlier || other.time == 0;
}

Count JobShape::idle_in(std::uint32_t lot) const {
  if (lot < ads.size()) return ads[lot].idle;
  return std::ranges::fold_left(ads | std::views::transform(&JobAd::idle), counts.idle, std::minus{});
}

std::optional<std::string> account_name(const Value& value) {
  constexpr std::size_t longest = 128;
  if (value.is_undefined()) return "";
  if (is_list_or_error(value)) return std::nullopt;
  auto name = value.string() ? std::string(*value.string()) : value.literal();
  if (name.size() > longest || !is_plain_text(name)) return std::nullopt;
  return name;
}

Count Queue::idle_for(const JobShape& shape, Seconds wait) const {
  if (wait <= Seconds{0}) return shape.counts.idle;
  auto jobs = wait <= long_wait ? shape.counts.idle_10m : wait <= very_long_wait ? shape.counts.idle_1h : 0;
  for (const auto& [counted, idle] : std::views::zip(waits, shape.idle_for_waits)) {
    if (counted >= wait) jobs = std::max(jobs, idle);
  }
  return jobs;
}

std::vector<std::size_t> Queue::columns_of(const AttributeNames& names) const {
  std::vector<std::size_t> columns;
  for (const auto& name : names) {
    const auto column = column_of(name);
    if (!column) throw std::out_of_range("the queue was read without " + name);
    columns.push_back(*column);
  }
  return columns;
}

std::optional<std::size_t> Queue::column_of(std::string_view name) const {
  const auto found = std::lower_bound(attributes.begin(), attributes.end(), name, LessIgnoringCase{});
  if (found == attributes.end() || !equal_ignoring_case(*found, name)) return std::nullopt;
  return static_cast<std::size_t>(found - attributes.begin());
}

Ad Queue::ad_of(const JobShape& shape) const {
  Ad ad;
  for (const auto& [name, cell] : std::views::zip(attributes, shape.cells))
    ad.set(name, Value::from_literal(cell));
  return ad;
}

std::optional<std::string> Queue::owner_of(const JobShape& shape) const {
  const auto column = column_of("Owner");
  if (!column) return std::nullopt;
  return std::optional<std::string>(Value::from_literal(shape.cells[*column]).string());
}

}  // namespace glidepath
