#include "report/explain/explanation_json.hpp"

#include <limits>

namespace glidepath::explain {
namespace {

Json answer_about(const cycle::Cycle& cycle, const std::vector<std::string>& warnings) {
  return {{"time", format_time(cycle.input->now.unix_time)},
          {"record", nullptr},
          {"warnings", warnings},
          {"explanations", Json::array()}};
}

void add(Json& answer, const std::string& about, const std::vector<Explanation>& explanations) {
  for (const auto& explanation : explanations) {
    auto steps = Json::array();
    for (const auto& step : explanation.steps)
      steps.push_back({{"subject", step.subject}, {"result", step.result}, {"why", step.why}});
    answer["explanations"].push_back({{"about", about},
                                      {"group", explanation.group},
                                      {"summary", explanation.heading},
                                      {"steps", std::move(steps)}});
  }
}

}  // namespace

std::string no_such_job(const std::string& id) {
  return fmt::format(
      "no schedd that was asked has a job {} that is idle or running; no other job asks for pilots", id);
}

Json entry_json(const cycle::Cycle& cycle, const Scope& scope) {
  auto answer = answer_about(cycle, {});
  add(answer, "Entry " + scope.entry, entry(cycle, scope));
  return answer;
}

Json job_json(const cycle::Cycle& cycle, const Scope& scope, const std::string& id, const FoundJobs& found) {
  auto answer = answer_about(cycle, found.caveats);
  answer["jobs"] = Json::array();
  for (const auto& [schedd, queue] : found.by_schedd) {
    const auto explained = job(cycle, scope, schedd, queue);
    const auto about = fmt::format("Job {} on {}", id, schedd);
    add(answer, about, explained.by_group);
    auto reasons = Json::array();
    for (const auto& [group, matches, why, example, entries] : explained.by_reason)
      reasons.push_back(
          {{"group", group}, {"matches", matches}, {"why", why}, {"example", example}, {"entries", entries}});
    answer["jobs"].push_back(
        {{"about", about}, {"verdict", explained.verdict}, {"reasons", std::move(reasons)}});
  }
  answer["note"] = found.by_schedd.empty() ? no_such_job(id) : std::string(not_judged);
  return answer;
}

Result<std::string> parse_job_id(std::string_view text) {
  const auto number = [](std::string_view part) {
    const auto value = parse_integer(part);
    return value >= 0 && value <= std::numeric_limits<int>::max() ? value : std::nullopt;
  };
  text = trim(text);
  const auto dot = text.find('.');
  const auto cluster = number(text.substr(0, dot));
  const auto process = dot == std::string_view::npos ? 0 : number(text.substr(dot + 1));
  if (!cluster || !process) return fail("must be CLUSTER.PROCESS, such as 1234.0");
  return fmt::format("{}.{}", *cluster, *process);
}

}  // namespace glidepath::explain
