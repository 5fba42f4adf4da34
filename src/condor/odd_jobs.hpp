#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "condor/job_set.hpp"
#include "condor/screen.hpp"
#include "condor/session.hpp"

namespace glidepath::condor {

/// Idle or running, or with a status that is none of HTCondor's numbers.
constexpr const char* may_be_live = R"(!member(unparse(JobStatus), {"3", "4", "5", "6", "7"}))";

/// How one attempt asks a schedd for its jobs.
struct JobQuery {
  Session session;
  ScheddAddress address;
  Screen screen;
  std::optional<UnixTime> gives_up_at{};  // By the schedd's clock, and after we do. It screens no job later.
};

/// The jobs that do not pass the screen. The schedd sends what it safely can of each, unevaluated. So each is
/// still counted, and only its bad attributes are unreadable.
class OddJobs {
 public:
  /// The `columns` begin with ClusterId and ProcId. `fatal` holds the jobs whose text the schedd cannot even
  /// print without running out of stack.
  OddJobs(JobQuery query, const std::vector<std::string>& columns, std::string among, JobSet& fatal);

  /// Finds the jobs that must not be screened, because that would take long or crash the query worker.
  /// Returns whether there is any odd job.
  Task<SourceResult<bool>> set_costly_ones_aside();

  /// The same, without first asking whether there are any. Looking for fatal ones crashes a worker at each
  /// step.
  Task<SourceResult<>> find_costly_ones(bool fatal_too);
  [[nodiscard]] std::string is_not_set_aside() const;

  /// Two constraints, of which each job meets one.
  [[nodiscard]] std::string is_ordinary() const;
  [[nodiscard]] std::string is_odd() const;

  /// Sorted. This asks for nothing else of any job, and proves nothing.
  [[nodiscard]] Task<SourceResult<std::vector<JobId>>> ids_of(std::string which,
                                                              std::optional<Count> limit) const;

  /// Passes on a row for each, with `unreadable_cell` for what cannot be read.
  Task<SourceResult<>> read(std::vector<JobId> jobs, RowHandler on_row);

 private:
  using Columns = std::span<const std::string>;

  [[nodiscard]] std::string is_in_time() const;
  Task<SourceResult<>> find_fatal(std::span<const JobId> jobs, const Session& session);
  Task<SourceResult<>> find_oversized();
  Task<SourceResult<>> fetch(std::vector<JobId> jobs, Columns columns, const Session& session);
  bool keep_values(JobId job, const std::string& ad, Columns columns);

  JobQuery query_;
  std::vector<std::string> columns_;  // Without the ids.
  std::string passes_screen_;
  std::string is_oversized_;
  std::string among_;
  JobSet& fatal_;
  JobSet oversized_;
  std::map<JobId, std::vector<std::string>> cells_;
  std::size_t bytes_kept_ = 0;
};

}  // namespace glidepath::condor
