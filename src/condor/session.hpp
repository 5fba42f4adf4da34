#pragma once

#include <functional>
#include <string>
#include <vector>

#include "condor/launcher.hpp"
#include "condor/table.hpp"
#include "snapshot/failure.hpp"
#include "snapshot/pool.hpp"
#include "util/files.hpp"
#include "util/task.hpp"

namespace glidepath::condor {

/// What an actor lends to its coroutines.
struct Context {
  Launcher& launcher;
  std::function<Now()> now;
  std::function<void(std::function<void()>)> post;  // Runs a function inside the actor. Thread-safe.
};

/// Runs a child process, and resumes inside the actor when it has ended.
Task<Exit> run(const Context& context, Command command);

using RowHandler = std::function<void(const Row&)>;

/// Calls of HTCondor's tools that share one set of tokens and one deadline.
///
/// The tools see none of the host's configuration, keys or tokens. With those, a wrong token would
/// quietly become another identity, and a site's default print format could hide rows.
class Session {
 public:
  Session(const Context& context, Path token_dir, Duration timeout);

  /// The same, but with only 1/`parts` of the time that is left.
  [[nodiscard]] Session hurried(std::size_t parts) const;

  [[nodiscard]] Now now() const { return context_.now(); }

  /// Rows of any type of ad from a collector.
  Task<Answer<>> rows(std::string collector, std::string constraint, std::vector<std::string> columns,
                      RowHandler on_row) const;

  /// Whole ads from a collector, as `-long:new` prints them.
  Task<Answer<std::string>> whole_ads(std::string collector, std::string constraint) const;

  /// The Name, TotalIdleJobs and MyCurrentTime that the schedd at this address gives for itself.
  Task<Answer<Ad>> schedd_ad(ScheddAddress schedd) const;

  /// Rows of every user's jobs. Returns the schedd's summary of them.
  Task<Answer<Ad>> jobs(ScheddAddress schedd, std::string constraint, std::vector<std::string> columns,
                        RowHandler on_row) const;

  /// One row for each group of jobs that agree on these columns. There is no summary.
  Task<Answer<>> job_groups(ScheddAddress schedd, std::string constraint, std::vector<std::string> columns,
                            RowHandler on_row) const;

  /// The summary of `jobs` alone.
  Task<Answer<Ad>> job_totals(ScheddAddress schedd, std::string constraint) const;

  /// Success means only that the ads were written to the socket.
  Task<Answer<>> advertise(std::string collector, std::string command, std::string ads) const;

  /// The identity under which the collector lets us advertise.
  Task<Answer<std::string>> identity_at(std::string collector) const;

 private:
  [[nodiscard]] Command to_collector(const std::string& collector, std::vector<std::string> arguments) const;
  [[nodiscard]] Command to_schedd(const ScheddAddress& schedd, std::vector<std::string> arguments) const;
  [[nodiscard]] Command private_command(std::vector<std::string> arguments) const;
  Task<Answer<std::string>> output_of(Command command) const;
  Task<Answer<Ad>> table_of(Command command, Table table, RowHandler on_row) const;

  const Context& context_;
  Path token_dir_;
  Instant deadline_;
};

}  // namespace glidepath::condor
