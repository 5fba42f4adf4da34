#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"
#include "report/explain/explanation.hpp"

/// How a job's owner asks, who may read neither our secrets nor our state.
namespace glidepath::cli {

/// $GLIDEPATH_URL.
std::optional<std::string> url_in_environment();

/// The monitor that this file names, if its state or tokens are closed to this user. Nothing if they are
/// open, or the file is missing or has errors. Fails if the user has no way to ask.
Result<std::optional<std::string>> url_unless_privileged(const Path& config_file);

Result<report::JobsReport> jobs_from_monitor(const std::string& url, const std::optional<std::string>& owner);

/// Waits while the service asks the schedds.
Result<explain::Answer> answer_from_monitor(const std::string& url, const explain::Question& question);

}  // namespace glidepath::cli
