#include "report/status_report.hpp"
#include "report/struct_json.hpp"

namespace glidepath::report {

Json to_json(const StatusReport& status) { return json_of(status); }

Result<StatusReport> status_from_json(const Json& json) try {
  return from_json_as<StatusReport>(json);
} catch (const std::exception& error) {
  return fail("the running service's status cannot be read ({}); restart the service", error.what());
}

Json to_json(const JobsReport& jobs) {
  auto json = json_of(jobs.summary);
  json["rows"] = json_of(jobs.rows);
  return json;
}

Result<JobsReport> jobs_from_json(const Json& json) try {
  return JobsReport{from_json_as<JobsSummary>(json), from_json_as<std::vector<JobRow>>(json.at("rows"))};
} catch (const std::exception& error) {
  return fail("the running service's answer cannot be read ({}); restart the service", error.what());
}

}  // namespace glidepath::report
