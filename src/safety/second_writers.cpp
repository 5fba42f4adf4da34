#include "safety/second_writers.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::safety {

void SecondWriters::saw(const std::string& collector, const std::set<Writer>& others, Instant asked,
                        Instant now) {
  constexpr std::size_t most_named = 8;
  constexpr std::size_t longest_name = 255;
  const auto since = ours_since_.find(collector);
  if (since == ours_since_.end() || asked < since->second) return;
  for (const auto& other : others | std::views::take(most_named))
    last_seen_[{collector, printable(other.instance().substr(0, longest_name))}] = now;
}

void SecondWriters::read(const std::string& collector, std::map<Writer, UnixTime> others, Instant asked,
                         Instant now) {
  auto& before = last_read_[collector];
  std::set<Writer> active;
  for (const auto& [writer, heard_at] : others) {
    if (!before.contains(writer) || before.at(writer) < heard_at) active.insert(writer);
  }
  before = std::move(others);
  saw(collector, active, asked, now);
}

void SecondWriters::forget(const std::string& collector) {
  ours_since_.erase(collector);
  std::erase_if(last_seen_, [&](const auto& each) { return each.first.first == collector; });
}

void SecondWriters::expire(Instant before) {
  std::erase_if(last_seen_, [&](const auto& each) { return each.second < before; });
}

bool SecondWriters::has_any_at(const std::string& collector) const {
  return std::ranges::contains(last_seen_ | std::views::keys | std::views::keys, collector);
}

std::vector<Reason> SecondWriters::reasons() const {
  std::vector<Reason> reasons;
  for (const auto& [collector, instance] : last_seen_ | std::views::keys) {
    const auto who =
        instance.empty() ? "a Python Frontend or an older Glidepath" : "a Glidepath on " + instance;
    reasons.push_back({Reason::Kind::second_writer, "factory " + collector,
                       fmt::format("a second writer, {}, also sends requests under our name", who),
                       "stop it or give it another name; two instances of one name both need `ha`"});
  }
  return reasons;
}

}  // namespace glidepath::safety
