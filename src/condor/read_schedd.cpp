#include <algorithm>
#include <array>
#include <cmath>

#include "condor/diagnosis.hpp"
#include "condor/reads.hpp"

namespace glidepath::condor {
namespace {

// Fixed, and the groups' own constraints are applied here: a schedd answers a constraint that ends
// in error with an empty list, which could not be told from an empty queue.
constexpr const char* idle_or_running = "JobStatus =?= 1 || JobStatus =?= 2";

/// With fewer idle jobs, the five further queries that grouping takes cost more than they save.
constexpr double worth_grouping = 2000;

/// After grouping that was not proven or did not pay, this many reads go without.
constexpr int reads_before_another_try = 10;

bool is_usable(const ScheddAddress& address) {
  return address.sinful.starts_with('<') && address.sinful.ends_with('>') && !address.sinful.contains(' ') &&
         address.version.starts_with("$CondorVersion:") &&
         is_plain_text(address.sinful + address.version + address.platform);
}

std::unexpected<Failure> unusable_address() {
  return unproven("its ad in the collector has no usable address or version");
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

/// Reads jobs one by one, and returns how many.
Task<Answer<double>> list_jobs(Session session, ScheddAddress address, std::string constraint,
                               QueueBuilder& builder) {
  double rows = 0;
  const auto summary = co_await session.jobs(address, constraint, builder.columns(), [&](const Row& row) {
    builder.add(row);
    ++rows;
  });
  const auto sent = summary.and_then(jobs_in);
  if (sent && *sent != rows)
    co_return unproven(fmt::format("it sent {} jobs, and its summary counts {}", rows, *sent));
  co_return sent;
}

Task<Answer<QueuePtr>> read_listed(Session session, ScheddAddress address, AttributeNames wanted) {
  for (int tries = 1;; ++tries) {
    QueueBuilder builder(wanted);
    const auto listed = co_await list_jobs(session, address, idle_or_running, builder);
    if (!listed) co_return std::unexpected(listed.error());
    const auto totals = co_await session.job_totals(address, idle_or_running);
    const auto totalled = totals.and_then(jobs_in);
    if (!totalled) co_return std::unexpected(totalled.error());
    if (agree(*listed, *totalled)) co_return std::move(builder).finish();
    if (tries == 2)
      co_return unproven(fmt::format("it lists {} jobs, and totals {}, twice running", *listed, *totalled));
  }
}

/// Selects the jobs that have been idle since before `now` and can be grouped, among those that meet `also`.
/// A group's ad has attributes of its own, which would hide a job's of the same name.
std::string groupable(UnixTime now, std::string_view also = "") {
  return fmt::format(
      "({}EnteredCurrentStatus < {} && JobStatus =?= 1 && JobCount =?= undefined && "
      "JobIds =?= undefined && Id =?= undefined) =?= true",
      also, now);
}

/// Lets the schedd sum up its idle jobs, which spares it four fifths of its work and us nearly all.
///
/// A grouped reply has no summary. But no job can newly come to have been idle since before the read
/// began, so the groups are whole if they hold as many jobs as the schedd counts of those afterwards.
Task<Answer<QueuePtr>> read_grouped(Session session, ScheddAddress address, AttributeNames wanted,
                                    int& pause) {
  const auto before = co_await session.job_totals(address, idle_or_running);
  const auto all = before.and_then(jobs_in);
  if (!all) co_return std::unexpected(all.error());
  const auto now = std::clamp<UnixTime>((*before)["ServerTime"].integer().value_or(0), 0, UnixTime{1} << 40U);

  QueueBuilder builder(std::move(wanted));
  double groups = 0;
  double grouped = 0;
  std::string younger;
  for (const auto wait : std::array{very_long_wait, long_wait, Seconds{0}}) {
    const auto latest = now - wait.count();
    // The schedd puts the constraint to each job, and then again to each group's ad.
    const auto constraint = fmt::format("{} || (JobIds =!= undefined && GlobalJobId =?= undefined)",
                                        groupable(std::min(latest + 1, now), younger));
    const auto read =
        co_await session.job_groups(address, constraint, builder.group_columns(), [&](const Row& row) {
          grouped += static_cast<double>(builder.add_group(row, wait).value_or(0));
          ++groups;
        });
    if (!read) co_return std::unexpected(read.error());
    younger = fmt::format("EnteredCurrentStatus > {} && ", latest);
  }

  // After the groups, so that a job which starts or stops meanwhile is counted twice, and never missed.
  const auto listed = co_await list_jobs(
      session, address, fmt::format("!({}) && ({})", groupable(now), idle_or_running), builder);
  if (!listed) co_return std::unexpected(listed.error());
  const auto after = co_await session.job_totals(address, groupable(now));
  const auto still_idle = after.and_then(jobs_in);
  if (!still_idle) co_return std::unexpected(still_idle.error());
  if (grouped < *still_idle || grouped > *all || !agree(grouped + *listed, *all)) {
    co_return unproven("its groups do not add up to its totals");
  }
  if (2 * groups > grouped) pause = reads_before_another_try;
  co_return std::move(builder).finish();
}

}  // namespace

Task<Answer<QueuePtr>> read_queue(Session session, std::string schedd, ScheddAddress address,
                                  AttributeNames wanted, int& grouping_pause) {
  if (!is_usable(address)) co_return unusable_address();
  const auto self = co_await session.schedd_ad(address);
  if (!self) co_return std::unexpected(self.error());
  if (self->text("Name") != schedd)
    co_return unproven(fmt::format("its address {} is answered by '{}'", address.sinful, self->text("Name")));

  const bool hidden = wanted.contains("JobCount") || wanted.contains("JobIds") || wanted.contains("Id");
  if (grouping_pause > 0) {
    --grouping_pause;
  } else if (!hidden && (*self)["TotalIdleJobs"].number() >= worth_grouping) {
    auto queue = co_await read_grouped(session, address, wanted, grouping_pause);
    if (queue) co_return queue;
    grouping_pause = reads_before_another_try;
    if (queue.error().kind != Failure::Kind::malformed_reply) co_return queue;
  }
  co_return co_await read_listed(session, address, std::move(wanted));
}

Task<Answer<QueuePtr>> read_job(Session session, ScheddAddress address, AttributeNames wanted,
                                std::string id) {
  if (!is_usable(address)) co_return unusable_address();
  const auto parts = split(id, ".");
  const auto constraint =
      fmt::format("ClusterId =?= {} && ProcId =?= {} && ({})", parse_integer(parts.at(0)).value_or(-1),
                  parse_integer(parts.at(1)).value_or(-1), idle_or_running);
  QueueBuilder builder(std::move(wanted));
  const auto listed = co_await list_jobs(session, address, constraint, builder);
  co_return listed.transform([&](double) { return std::move(builder).finish(); });
}

}  // namespace glidepath::condor
