#include <fmt/ranges.h>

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

/// With fewer idle jobs, the further queries that grouping takes cost more than they save.
constexpr double worth_grouping = 2000;

/// After grouping that was not proven or did not pay, this many reads go without.
constexpr int reads_before_another_try = 10;

/// What the schedd adds to the ads that it sends.
constexpr std::array of_a_group{"Id", "JobCount", "JobIds"};
constexpr const char* only_of_a_job = "servertime";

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
                               std::vector<std::string> columns, RowHandler on_row) {
  double rows = 0;
  const auto summary = co_await session.jobs(address, constraint, columns, [&](const Row& row) {
    on_row(row);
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
    const auto listed = co_await list_jobs(session, address, idle_or_running, builder.columns(),
                                           [&](const Row& row) { builder.add(row); });
    if (!listed) co_return std::unexpected(listed.error());
    const auto totals = co_await session.job_totals(address, idle_or_running);
    const auto totalled = totals.and_then(jobs_in);
    if (!totalled) co_return std::unexpected(totalled.error());
    if (agree(*listed, *totalled)) co_return std::move(builder).finish();
    if (tries == 2)
      co_return unproven(fmt::format("it lists {} jobs, and totals {}, twice running", *listed, *totalled));
  }
}

/// Lets the schedd sum up the jobs that were idle before the read began, and lists only the rest.
///
/// A grouped reply has no summary. But no job can newly come to have been idle since before `began`,
/// so the groups are whole if they hold as many jobs as the schedd counts of those afterwards.
class GroupedRead {
 public:
  GroupedRead(Session session, ScheddAddress address, AttributeNames wanted, UnixTime began)
      : session_(std::move(session)),
        address_(std::move(address)),
        builder_(std::move(wanted)),
        began_(began) {}

  /// Ages cannot be grouped on. Either the second at which each job became idle is, which takes one walk
  /// through the queue, or each range of ages gets a query of its own, which may give far fewer groups.
  Task<Answer<QueuePtr>> run(bool by_second) {
    const auto asked = session_.now().instant;
    Answer<> read;
    std::string younger;
    for (const auto wait :
         by_second ? std::vector{Seconds{0}} : std::vector{very_long_wait, long_wait, Seconds{0}}) {
      const auto latest = began_ - wait.count();
      read = co_await group(younger + idle_before(std::min(latest + 1, began_)),
                            by_second ? std::nullopt : std::optional(wait));
      if (!read) co_return std::unexpected(read.error());
      younger = fmt::format("EnteredCurrentStatus > {} && ", latest);
    }
    // After the groups, so that a job which starts or stops meanwhile is counted twice, and never missed.
    const auto listed = co_await list_the_rest();
    if (!listed) co_return std::unexpected(listed.error());
    const auto totals = co_await session_.job_totals(address_, idle_before(began_));
    const auto still_idle = totals.and_then(jobs_in);
    if (!still_idle) co_return std::unexpected(still_idle.error());

    const auto figure = [&](const char* name) { return (*totals)[name].number().value_or(0); };
    const auto elapsed = std::chrono::duration<double>(session_.now().instant - asked).count();
    if (figure("ServerTime") - static_cast<double>(began_) > elapsed + 5)
      co_return unproven("it gave an old time");
    if (jobs_ < *still_idle || !agree(jobs_, *still_idle) ||
        !agree(jobs_ + *listed, figure("AllusersIdle") + figure("AllusersRunning"))) {
      co_return unproven("its groups do not add up to its totals");
    }
    co_return std::move(builder_).finish();
  }

  [[nodiscard]] double jobs_per_group() const { return jobs_ / std::max(groups_, 1.0); }

 private:
  static std::string idle_before(UnixTime time) {
    return fmt::format("EnteredCurrentStatus < {} && JobStatus =?= 1", time);
  }

  Task<Answer<>> group(std::string which, std::optional<Seconds> wait) {
    auto columns = builder_.group_columns();
    const auto usual = columns.size();
    columns.emplace_back("string(self)");  // With every expression that the other columns depend on.
    if (!wait) columns.emplace_back("EnteredCurrentStatus");
    // The schedd puts the constraint to each job, and then again to each group's ad.
    const auto constraint = fmt::format("({}) =?= true || JobIds =!= undefined", which);
    bool comparable = true;
    const auto read = co_await session_.job_groups(address_, constraint, columns, [&](const Row& row) {
      const auto whole_ad = lower(row.cells()[usual]);
      comparable &= whole_ad.starts_with('"') && !whole_ad.contains(only_of_a_job);
      const auto since = wait ? 0 : std::clamp(std::ceil(row[usual + 1].number().value_or(0)), 0.0, 1e12);
      const auto waited = wait.value_or(Seconds{began_ - static_cast<UnixTime>(since)});
      jobs_ += static_cast<double>(builder_.add_group(Row(row.cells().first(usual)), waited).value_or(0));
      ++groups_;
    });
    if (read && !comparable) co_return unproven("a job reads an attribute that its group lacks");
    co_return read;
  }

  /// Also looks for jobs with an attribute that the same name in their group's ad would hide.
  Task<Answer<double>> list_the_rest() {
    auto columns = builder_.columns();
    const auto usual = columns.size();
    columns.insert(columns.end(), of_a_group.begin(), of_a_group.end());
    const auto constraint = fmt::format(
        "(JobStatus =?= 1 && (EnteredCurrentStatus < {}) =!= true) || JobStatus =?= 2 || {} =!= undefined",
        began_, fmt::join(of_a_group, " =!= undefined || "));
    bool hidden = false;
    const auto listed = co_await list_jobs(session_, address_, constraint, columns, [&](const Row& row) {
      builder_.add(Row(row.cells().first(usual)));
      hidden |= std::ranges::any_of(row.cells().subspan(usual),
                                    [](std::string_view cell) { return cell != "undefined"; });
    });
    if (listed && hidden) co_return unproven("a job has an attribute that its group would hide");
    co_return listed;
  }

  Session session_;
  ScheddAddress address_;
  QueueBuilder builder_;
  UnixTime began_;  // By the schedd's clock.
  double jobs_ = 0;
  double groups_ = 0;
};

bool can_group(const AttributeNames& wanted) {
  return !wanted.contains(only_of_a_job) &&
         std::ranges::none_of(of_a_group, [&](const char* name) { return wanted.contains(name); });
}

/// Chooses how to make the next reads. `jobs_per_group` is 0 if this one was too slow or not proven.
void learn(Grouping& grouping, bool by_second, double jobs_per_group) {
  if (!by_second) --grouping.by_age;
  if (by_second && jobs_per_group < 8) grouping.by_age = 6 * reads_before_another_try;
  if (jobs_per_group < (by_second ? 1 : 2)) grouping.pause = reads_before_another_try;
}

bool failed_by(const Answer<QueuePtr>& queue, Failure::Kind kind) {
  return !queue && queue.error().kind == kind;
}

}  // namespace

Task<Answer<QueuePtr>> read_queue(Session session, std::string schedd, ScheddAddress address,
                                  AttributeNames wanted, Grouping& grouping) {
  if (!is_usable(address)) co_return unusable_address();
  const auto self = co_await session.schedd_ad(address);
  if (!self) co_return std::unexpected(self.error());
  if (self->text("Name") != schedd)
    co_return unproven(fmt::format("its address {} is answered by '{}'", address.sinful, self->text("Name")));

  const auto now = std::min((*self)["MyCurrentTime"].integer().value_or(0), UnixTime{1} << 40U);
  if (grouping.pause > 0) {
    --grouping.pause;
  } else if (can_group(wanted) && now > 0 && (*self)["TotalIdleJobs"].number() >= worth_grouping) {
    const bool by_second = grouping.by_age == 0;
    GroupedRead read(session, address, wanted, now);
    auto queue = co_await read.run(by_second);
    if (queue || failed_by(queue, Failure::Kind::malformed_reply) || failed_by(queue, Failure::Kind::timeout))
      learn(grouping, by_second, queue ? read.jobs_per_group() : 0);
    if (!failed_by(queue, Failure::Kind::malformed_reply)) co_return queue;
  }
  auto queue = co_await read_listed(session, address, std::move(wanted));
  if (failed_by(queue, Failure::Kind::timeout)) grouping.pause = 0;  // It may be too long to list.
  co_return queue;
}

Task<Answer<QueuePtr>> read_job(Session session, ScheddAddress address, AttributeNames wanted,
                                std::string id) {
  if (!is_usable(address)) co_return unusable_address();
  const auto parts = split(id, ".");
  const auto constraint =
      fmt::format("ClusterId =?= {} && ProcId =?= {} && ({})", parse_integer(parts.at(0)).value_or(-1),
                  parse_integer(parts.at(1)).value_or(-1), idle_or_running);
  QueueBuilder builder(std::move(wanted));
  const auto listed = co_await list_jobs(session, address, constraint, builder.columns(),
                                         [&](const Row& row) { builder.add(row); });
  co_return listed.transform([&](double) { return std::move(builder).finish(); });
}

}  // namespace glidepath::condor
