#include "base/json.hpp"
#include "report/explain/explanation.hpp"

namespace glidepath::explain {

void to_json(Json& json, const Step& step) {
  json = {{"subject", step.subject}, {"result", step.result}, {"why", step.why}};
}

void to_json(Json& json, const Explanation& each) {
  json = {{"about", each.about}, {"group", each.group}, {"summary", each.summary}, {"steps", each.steps}};
}

void to_json(Json& json, const EntryGroup& each) {
  json = {{"group", each.group},
          {"matches", each.matches},
          {"why", each.why},
          {"example", each.example},
          {"entries", each.entries}};
}

void to_json(Json& json, const JobVerdict& job) {
  json = {{"about", job.about}, {"verdict", job.verdict}, {"reasons", job.reasons}};
}

std::string to_json(const Answer& answer, int indent) {
  Json json{{"time", answer.time},
            {"record", or_null(answer.record)},
            {"warnings", answer.warnings},
            {"explanations", answer.explanations}};
  if (!answer.note.empty()) json.update({{"jobs", answer.jobs}, {"note", answer.note}});
  return dump(json, indent);
}

}  // namespace glidepath::explain
