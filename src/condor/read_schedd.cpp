#include <algorithm>
#include <cmath>

#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"

namespace glidepath::condor {
namespace {

// Fixed, and the groups' own constraints are applied here: a schedd answers a constraint that ends
// in error with an empty list, which could not be told from an empty queue.
constexpr const char* idle_or_running = "JobStatus =?= 1 || JobStatus =?= 2";

bool is_usable(const ScheddAddress& address) {
  return address.sinful.starts_with('<') && address.sinful.ends_with('>') && !address.sinful.contains(' ') &&
         address.version.starts_with("$CondorVersion:") &&
         is_plain_text(address.sinful + address.version + address.platform);
}

/// How many jobs the schedd says that it sent.
Answer<double> jobs_in(const Ad& summary) {
  const auto jobs = quantity(summary["Jobs"]);
  const auto scheduler_jobs = quantity(summary["SchedulerJobs"]);
  if (!jobs || !scheduler_jobs || !summary["AllusersJobs"].integer() || !summary["ServerTime"].integer()) {
    return unproven("the summary is not the schedd's own");
  }
  if (!summary["MyName"].is_undefined()) return unproven("the reply covers only one user's jobs");
  return *jobs + *scheduler_jobs;
}

/// Rule R9. The two counts are taken moments apart, so a live queue may differ a little.
bool agree(double listed, double totalled) {
  const auto gap = std::abs(listed - totalled);
  return gap <= 100 || gap <= 0.1 * std::max(listed, totalled);
}

}  // namespace

Task<Answer<QueuePtr>> read_queue(Session session, std::string schedd, ScheddAddress address,
                                  AttributeNames wanted) {
  if (!is_usable(address)) co_return unproven("its ad in the collector has no usable address or version");
  const auto name = co_await session.schedd_name(address);
  if (!name) co_return std::unexpected(name.error());
  if (*name != schedd)
    co_return unproven(fmt::format("its address {} is answered by '{}'", address.sinful, *name));

  for (int tries = 1;; ++tries) {
    QueueBuilder builder(wanted);
    double rows = 0;
    const auto summary =
        co_await session.jobs(address, idle_or_running, builder.columns(), [&](const Row& row) {
          builder.add(row);
          ++rows;
        });
    const auto sent = summary.and_then(jobs_in);
    if (!sent) co_return std::unexpected(sent.error());
    if (*sent != rows)
      co_return unproven(fmt::format("it sent {} jobs, and its summary counts {}", rows, *sent));

    const auto totals = co_await session.job_totals(address, idle_or_running);
    const auto totalled = totals.and_then(jobs_in);
    if (!totalled) co_return std::unexpected(totalled.error());
    if (agree(rows, *totalled)) co_return std::move(builder).finish();
    if (tries == 2)
      co_return unproven(fmt::format("it lists {} jobs, and totals {}, twice running", rows, *totalled));
  }
}

}  // namespace glidepath::condor
