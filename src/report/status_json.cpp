#include "report/status_report.hpp"
#include "report/struct_json.hpp"

namespace glidepath::report {

Json to_json(const StatusReport& status) { return json_of(status); }

Result<StatusReport> status_from_json(const Json& json) try {
  return from_json_as<StatusReport>(json);
} catch (const std::exception& error) {
  return fail("the running service's status cannot be read ({}); restart the service", error.what());
}

}  // namespace glidepath::report
