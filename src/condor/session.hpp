#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/process/launcher.hpp"
#include "base/process/run.hpp"
#include "base/task.hpp"
#include "condor/table.hpp"
#include "config/config.hpp"
#include "model/failure.hpp"
#include "model/pool.hpp"

namespace glidepath::condor {

using RowHandler = std::function<void(const Row&)>;

/// Calls of HTCondor's tools that share one set of tokens and one deadline.
///
/// The tools see none of the host's configuration, keys or tokens. With those, a wrong token would
/// quietly become another identity, and a site's default print format could hide rows.
class Session {
 public:
  Session(const process::Context& context, Path token_dir, Duration timeout,
          config::ToolSettings settings = {});

  /// For one read of the pool's collectors or of a schedd.
  static Session for_pool(const process::Context& context, const config::Config& config);

  /// The same, but with only 1/`parts` of the time that is left.
  [[nodiscard]] Session with_time_share(std::size_t parts) const;

  /// The same, but with at most this much time.
  [[nodiscard]] Session within(Duration limit) const;

  /// The same, but a query of a collector ends once that has said nothing for so long.
  [[nodiscard]] Session bearing_silence_for(Duration limit) const;

  /// The same, but `advertise` starts no tool once this is false.
  [[nodiscard]] Session writing_only_while(std::function<bool()> may_write) const;

  /// The same, but with SSL in place of tokens, for schedds only. Nothing unless `pool.ssl` is set.
  [[nodiscard]] std::optional<Session> over_ssl() const;

  [[nodiscard]] Now now() const { return context_.now(); }
  [[nodiscard]] Duration time_left() const { return deadline_ - now().instant; }

  /// Rows of any type of ad from a collector. Here and below, the constraint must let through only ads whose
  /// columns are safe to ask for; see `Screen`.
  Task<SourceResult<>> rows(std::string collector, std::string constraint, std::vector<std::string> columns,
                            RowHandler on_row) const;

  /// A query for any ad makes a collector fork, and put the constraint to every slot.
  enum class Among : std::uint8_t { all_ads, collectors };

  /// How many ads of a collector meet the constraint. Even for none, the reply is not empty.
  Task<SourceResult<std::size_t>> count(std::string collector, std::string constraint,
                                        Among among = Among::all_ads) const;

  /// Rows of jobs, up to `limit`, whose columns may be any expressions. Nothing proves them whole.
  Task<SourceResult<>> sample_jobs(ScheddAddress schedd, std::string constraint,
                                   std::vector<std::string> columns, std::optional<Count> limit,
                                   RowHandler on_row) const;

  /// The same for the ads of clusters with late materialisation, which may have no job in the queue.
  Task<SourceResult<>> late_clusters(ScheddAddress schedd, std::string constraint,
                                     std::vector<std::string> columns, RowHandler on_row) const;

  /// Whole ads from a collector, as `-long:new` prints them.
  Task<SourceResult<std::string>> whole_ads(std::string collector, std::string constraint) const;

  /// The Name, TotalIdleJobs and MyCurrentTime that the schedd at this address gives for itself.
  Task<SourceResult<Ad>> schedd_ad(ScheddAddress schedd) const;

  /// Rows of every user's jobs. Returns the schedd's summary of them.
  Task<SourceResult<Ad>> jobs(ScheddAddress schedd, std::string constraint, std::vector<std::string> columns,
                              RowHandler on_row) const;

  /// One row for each group of jobs that agree on these columns, up to `limit`. There is no summary, and a
  /// schedd whose reader is slow repeats rows.
  Task<SourceResult<>> job_groups(ScheddAddress schedd, std::string constraint,
                                  std::vector<std::string> columns, std::optional<Count> limit,
                                  RowHandler on_row) const;

  /// The summary of `jobs` alone.
  Task<SourceResult<Ad>> job_totals(ScheddAddress schedd, std::string constraint) const;

  /// Success means only that the ads were written to the socket.
  Task<SourceResult<>> advertise(std::string collector, std::string command, std::string ads) const;

  /// The identity under which the collector lets us advertise.
  Task<SourceResult<std::string>> identity_at(std::string collector) const;

 private:
  [[nodiscard]] process::Command to_collector(const std::string& collector,
                                              std::vector<std::string> arguments) const;
  [[nodiscard]] process::Command to_schedd(const ScheddAddress& schedd,
                                           std::vector<std::string> arguments) const;
  [[nodiscard]] process::Command private_command(std::vector<std::string> arguments, bool over_ssl) const;
  Task<SourceResult<std::string>> output_of(process::Command command) const;
  Task<SourceResult<Ad>> table_of(process::Command command, Table table, RowHandler on_row) const;
  Task<SourceResult<>> autoformatted(process::Command command, std::vector<std::string> columns,
                                     RowHandler on_row) const;

  const process::Context& context_;
  Path token_dir_;
  Instant deadline_;
  config::ToolSettings settings_;
  std::optional<Duration> longest_silence_;
  std::function<bool()> may_write_;
  std::optional<config::Ssl> ssl_;
  bool uses_ssl_ = false;
};

}  // namespace glidepath::condor
