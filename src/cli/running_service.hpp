#pragma once

#include "records/record.hpp"
#include "report/status_report.hpp"

/// What commands can learn of the running service, given its status.
namespace glidepath::cli {

/// Whether it loaded this very text.
bool runs_with(const report::StatusReport& status, const config::Config& config);

/// After this long without a record, recording has stopped.
inline Seconds longest_between_records(Seconds interval) { return 3 * interval + std::chrono::minutes{1}; }

/// Its latest record, with the number. Nothing if recording is off or has stopped, as on a full disk.
std::optional<std::pair<Count, records::Record>> latest_record(const report::StatusReport& status,
                                                               const Path& state_dir);

}  // namespace glidepath::cli
