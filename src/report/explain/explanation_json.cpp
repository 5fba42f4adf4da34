#include "report/explain/explanation.hpp"

#include "report/struct_json.hpp"

namespace glidepath::explain {

std::string to_json(const Answer& answer, int indent) {
  auto json = report::json_of(answer);
  if (answer.note.empty()) {
    for (const auto* key : {"jobs", "note"}) json.erase(key);
  }
  return dump(json, indent);
}

Result<Answer> answer_from_json(const Json& json) try {
  auto whole = json;
  whole.emplace("jobs", Json::array());
  whole.emplace("note", "");
  return report::from_json_as<Answer>(whole);
} catch (const std::exception& error) {
  return fail("the answer cannot be read ({}); the service may be of another version", error.what());
}

}  // namespace glidepath::explain
