#include "demand/matchmaking/values_read.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace glidepath::demand {
namespace {

constexpr std::size_t most_values_shown = 8;

struct AttributeRead {
  std::string name;
  bool of_job;
};

}  // namespace

std::string values_read(const RawAttribute& clause, bool is_the_jobs, Party job, Party slot, UnixTime now) {
  const auto party = [&](bool of_job) -> Party& { return of_job ? job : slot; };
  std::vector<AttributeRead> read;
  const auto follow = [&](const RawAttribute& expression, bool in_job) {
    for (const auto& [name, of_target] : expression.references()) {
      // A bare name falls through to the other ad.
      const bool of_job = of_target || party(in_job).ad->find(name) == nullptr ? !in_job : in_job;
      const auto is_same = [&](const AttributeRead& each) {
        return each.of_job == of_job && equal_ignoring_case(each.name, name);
      };
      if (read.size() < most_values_shown && is_name(name, "_") && std::ranges::none_of(read, is_same))
        read.emplace_back(name, of_job);
    }
  };
  follow(clause, is_the_jobs);

  std::vector<std::string> values;
  while (values.size() < read.size()) {
    const auto [name, of_job] = read[values.size()];
    const auto value = evaluate(RawAttribute("value", "MY." + name), party(of_job), party(!of_job), now);
    values.push_back(fmt::format("{}.{:.100} = {:.200}", of_job ? "job" : "slot", name,
                                 value ? value->literal() : "(not known)"));
    if (const auto* const attribute = party(of_job).ad->find(name)) follow(*attribute, of_job);
  }
  return fmt::to_string(fmt::join(values, ", "));
}

}  // namespace glidepath::demand
