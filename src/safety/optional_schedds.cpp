#include "safety/optional_schedds.hpp"

#include <algorithm>

#include "safety/known_schedds.hpp"

namespace glidepath::safety {
namespace {

bool any_answers(const Health& health, SourceId::Kind kind) {
  return std::ranges::any_of(
      health.sources(), [&](const auto& each) { return each.first.kind == kind && each.second.healthy(); });
}

}  // namespace

void OptionalSchedds::classify(const Pool& pool, const std::set<std::string>& expected,
                               const config::Config& config) {
  const auto earlier = std::exchange(optional_, {});
  for (const auto& name : expected) {
    const auto ad = pool.schedds.find(name);
    if (ad != pool.schedds.end()
            ? ad->second.optional
            : test_by_name(config.pool.optional_schedds, name).value_or(earlier.contains(name))) {
      optional_.insert(name);
    }
  }
  std::erase_if(set_aside_, [&](const std::string& name) { return !optional_.contains(name); });
  std::erase_if(failing_since_, [&](const auto& each) { return !optional_.contains(each.first); });
}

std::vector<std::string> OptionalSchedds::watch(const Health& health, const config::Safety& safety,
                                                Instant now) {
  if (optional_.empty()) return {};
  // A fault of our own, such as a wrong token, would take these down too.
  const bool others_answer =
      any_answers(health, SourceId::Kind::pool) && any_answers(health, SourceId::Kind::schedd);
  std::vector<std::string> newly;
  for (const auto& name : optional_) {
    const auto source = health.sources().find({SourceId::Kind::schedd, name});
    if (source == health.sources().end()) continue;
    if (source->second.healthy()) set_aside_.erase(name);
    if (source->second.failure() == nullptr || !others_answer) {
      failing_since_.erase(name);
    } else if (now - failing_since_.try_emplace(name, now).first->second >= safety.forget_schedd_after &&
               set_aside_.insert(name).second) {
      newly.push_back(name);
    }
  }
  return newly;
}

}  // namespace glidepath::safety
