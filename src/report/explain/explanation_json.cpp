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

}  // namespace glidepath::explain
