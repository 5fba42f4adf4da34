#include "model/job_selection.hpp"

#include <limits>

namespace glidepath {

Result<JobSelection> JobSelection::parse(std::string_view text) {
  const auto number = [](std::string_view part) {
    const auto value = parse_integer(part);
    return value >= 0 && value <= std::numeric_limits<int>::max() ? value : std::nullopt;
  };
  text = trim(text);
  const auto dot = text.find('.');
  const bool is_cluster = dot == std::string_view::npos;
  const auto cluster = number(text.substr(0, dot));
  const auto process = is_cluster ? std::nullopt : number(text.substr(dot + 1));
  if (!cluster || (!is_cluster && !process))
    return fail("must be CLUSTER.PROCESS, such as 1234.0, or CLUSTER");
  return JobSelection{*cluster, process};
}

std::string JobSelection::text() const {
  return process ? fmt::format("{}.{}", cluster, *process) : fmt::to_string(cluster);
}

bool JobSelection::covers(std::string_view job_id) const {
  return process ? job_id == text() : job_id.starts_with(text() + '.');
}

}  // namespace glidepath
