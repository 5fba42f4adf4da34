#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "condor/diagnosis.hpp"
#include "condor/parse_queue.hpp"
#include "condor/reads.hpp"
#include "condor/retry.hpp"

namespace glidepath::condor {
namespace {

// Fixed, and the groups' own constraints are applied here: a schedd answers a constraint that ends
// in error with an empty list, which could not be told from an empty queue.
constexpr const char* idle_or_running = "JobStatus =?= 1 || JobStatus =?= 2";

/// With fewer idle jobs, the further queries that grouping takes cost more than they save.
constexpr double worth_grouping = 2000;

/// After grouping that was not proven or did not pay, this many reads go without.
constexpr int reads_before_another_try = 10;

/// After grouping by the second did not pay, this many reads go by ranges of ages.
constexpr int reads_between_trials = 60;

/// With fewer jobs in each group, grouping by the second costs more than a query for each range of ages.
constexpr double jobs_worth_a_second = 8;

/// With more idle jobs, a group for each of them could use up the whole of a read's time.
constexpr double most_jobs_by_second = 200'000;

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
SourceResult<double> jobs_in(const Ad& summary) {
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

/// The idle and running jobs by the schedd's own counters, whatever the query was.
double live_jobs_in(const Ad& summary) {
  double jobs = 0;
  for (const auto* counter :
       {"AllusersIdle", "AllusersRunning", "AllusersSchedulerIdle", "AllusersSchedulerRunning"})
    jobs += quantity(summary[counter]).value_or(0);
  return jobs;
}

/// Lists the jobs of one schedd, for one attempt at its queue.
class JobLister {
 public:
  JobLister(Session of, ScheddAddress at, const AttributeNames& wanted, BadAds& bad_ads)
      : session(std::move(of)),
        address(std::move(at)),
        builder(wanted),
        source{AdSource::Kind::jobs, builder.columns(),
               [this](const Session& some, const std::string& which, auto columns, RowHandler on_row) {
                 return some.sample_jobs(address, fmt::format("({}) && ({})", idle_or_running, which),
                                         std::move(columns), std::move(on_row));
               }},
        bad_ads_(bad_ads) {}
  JobLister(const JobLister&) = delete;
  JobLister& operator=(const JobLister&) = delete;

  [[nodiscard]] std::string without_bad_jobs(const std::string& constraint) const {
    return bad_ads_.excluded_from(constraint, source);
  }

  /// Reads jobs one by one.
  Task<SourceResult<>> list(std::string constraint, std::vector<std::string> columns, RowHandler on_row) {
    double rows = 0;
    const auto summary = co_await session.jobs(address, constraint, columns, [&](const Row& row) {
      on_row(row);
      ++rows;
    });
    const auto sent = summary.and_then(jobs_in);
    if (!sent) co_return std::unexpected(sent.error());
    if (*sent != rows)
      co_return unproven(fmt::format("it sent {} jobs, and its summary counts {}", rows, *sent));
    listed += rows;
    live_when_listed = live_jobs_in(*summary);
    co_return {};
  }

  Task<SourceResult<>> add_jobs(std::string constraint) {
    return list(std::move(constraint), source.columns, [this](const Row& row) { builder.add(row); });
  }

  Task<SourceResult<>> add_bad_jobs() {
    return bad_ads_.read(
        source,
        [this](const std::string& which, auto columns, RowHandler on_row) {
          return list(fmt::format("({}) && {}", idle_or_running, which), std::move(columns),
                      std::move(on_row));
        },
        [this](const Row& row) { builder.add(row); });
  }

  Session session;
  ScheddAddress address;
  QueueBuilder builder;
  AdSource source;
  double listed = 0;
  double live_when_listed = 0;

 private:
  BadAds& bad_ads_;
};

Task<SourceResult<>> read_listed(JobLister& jobs) {
  auto read = co_await jobs.add_bad_jobs();
  if (read) read = co_await jobs.add_jobs(jobs.without_bad_jobs(idle_or_running));
  if (!read) co_return read;
  const auto totals = co_await jobs.session.job_totals(jobs.address, idle_or_running);
  const auto totalled = totals.and_then(jobs_in);
  if (!totalled) co_return std::unexpected(totalled.error());
  // One submit or removal between the two queries can be most of a small queue.
  const auto came_meanwhile = live_jobs_in(*totals) - jobs.live_when_listed;
  if (agree(jobs.listed, *totalled) || agree(jobs.listed + came_meanwhile, *totalled)) co_return {};
  co_return unproven(fmt::format("it lists {} jobs, and totals {}", jobs.listed, *totalled));
}

/// Lets the schedd sum up the jobs that were idle before the read began, and lists only the rest.
///
/// A grouped reply has no summary. But no job can newly come to have been idle since before `began`,
/// so the groups are whole if they hold as many jobs as the schedd counts of those afterwards.
class GroupedRead {
 public:
  GroupedRead(JobLister& lister, Now began, double idle_jobs)
      : lister_(lister),
        began_(began.unix_time),
        asked_(began.instant),
        most_by_second_(static_cast<Count>(idle_jobs / jobs_worth_a_second)) {}

  /// Ages cannot be grouped on. Either the second at which each job became idle is, which takes one walk
  /// through the queue, or each range of ages gets a query of its own, which may give far fewer groups.
  Task<SourceResult<>> run(bool by_second) {
    SourceResult<> read;
    std::string younger;
    for (const auto wait :
         by_second ? std::vector{Seconds{0}} : std::vector{very_long_wait, long_wait, Seconds{0}}) {
      const auto latest = began_ - wait.count();
      read = co_await group(younger + entered_before(std::min(latest + 1, began_)),
                            by_second ? std::nullopt : std::optional(wait));
      if (!read) co_return std::unexpected(read.error());
      if (by_second && has_too_many_seconds()) co_return unproven("it has too many groups");
      younger = fmt::format("EnteredCurrentStatus > {} && ", latest);
    }
    // After the groups, so that a job which starts or stops meanwhile is counted twice, and never missed.
    read = co_await lister_.add_bad_jobs();
    const auto the_rest =
        fmt::format("JobStatus =?= 2 || (JobStatus =?= 1 && ({}) =!= true)", entered_before(began_));
    if (read) read = co_await lister_.add_jobs(lister_.without_bad_jobs(the_rest));
    if (read) read = co_await rule_out_hidden_attributes();
    if (!read) co_return read;
    const auto totals = co_await totals_of(entered_before(began_) + " && JobStatus =?= 1");
    const auto still_idle = totals.and_then(jobs_in);
    if (!still_idle) co_return std::unexpected(still_idle.error());

    const auto elapsed = std::chrono::duration<double>(lister_.session.now().instant - asked_).count();
    if ((*totals)["ServerTime"].number().value_or(0) - static_cast<double>(began_) > elapsed + 5)
      co_return unproven("it gave an old time");
    if (jobs_ < *still_idle || !agree(jobs_, *still_idle) ||
        !agree(jobs_ + lister_.listed, lister_.live_when_listed)) {
      co_return unproven("its groups do not add up to its totals");
    }
    co_return {};
  }

  [[nodiscard]] double jobs_per_group() const { return jobs_ / std::max(groups_, 1.0); }
  [[nodiscard]] bool has_too_many_seconds() const { return rows_ >= most_by_second_; }

 private:
  static std::string entered_before(UnixTime time) { return fmt::format("EnteredCurrentStatus < {}", time); }

  [[nodiscard]] Task<SourceResult<Ad>> totals_of(const std::string& which) const {
    return lister_.session.job_totals(lister_.address, lister_.without_bad_jobs(which));
  }

  Task<SourceResult<>> group(std::string of_age, std::optional<Seconds> wait) {
    auto columns = lister_.builder.group_columns();
    const auto usual = columns.size();
    columns.emplace_back("string(self)");  // With every expression that the other columns depend on.
    if (!wait) columns.emplace_back("EnteredCurrentStatus");
    // The schedd puts the constraint to each job, and then again to each group's ad, which has JobIds and may
    // lack the rest. The first clause spares most jobs the dearer test for that.
    const auto constraint =
        fmt::format(R"((JobStatus == 1 && {}) =!= false && (({}) =?= true || unparse(JobIds) =!= ""))",
                    of_age, lister_.without_bad_jobs(of_age + " && JobStatus =?= 1"));
    const auto limit = wait ? std::nullopt : std::optional(most_by_second_);
    bool comparable = true;
    std::unordered_set<std::uint64_t> seen;
    const auto read =
        co_await lister_.session.job_groups(lister_.address, constraint, columns, limit, [&](const Row& row) {
          ++rows_;
          if (!seen.insert(stable_hash(fmt::to_string(fmt::join(row.cells(), " ")))).second) return;
          const auto whole_ad = lower(row.cells()[usual]);
          comparable &= whole_ad.starts_with("\"[") && !whole_ad.contains(only_of_a_job);
          const auto since = wait ? 0 : std::clamp(std::ceil(row[usual + 1].number().value_or(0)), 0.0, 1e12);
          const auto waited = wait.value_or(Seconds{began_ - static_cast<UnixTime>(since)});
          jobs_ += static_cast<double>(
              lister_.builder.add_group(Row(row.cells().first(usual)), waited).value_or(0));
          ++groups_;
        });
    if (read && !comparable) co_return unproven("a job reads an attribute that its group lacks");
    co_return read;
  }

  /// A group's ad has attributes of its own, which would hide a job's of the same name.
  Task<SourceResult<>> rule_out_hidden_attributes() const {
    // Never evaluated, since a job's owner wrote them.
    const auto totals =
        co_await totals_of(fmt::format(R"((JobStatus == 1) =!= false && (unparse({}) =!= ""))",
                                       fmt::join(of_a_group, R"() =!= "" || unparse()")));
    const auto jobs = totals.and_then(jobs_in);
    if (jobs && *jobs > 0) co_return unproven("a job has an attribute that its group would hide");
    co_return jobs.transform([](double) {});
  }

  JobLister& lister_;
  UnixTime began_;  // By the schedd's clock.
  Instant asked_;   // The same moment, by ours.
  Count most_by_second_;
  Count rows_ = 0;
  double jobs_ = 0;
  double groups_ = 0;
};

bool can_group(const AttributeNames& wanted) {
  return !wanted.contains(only_of_a_job) &&
         std::ranges::none_of(of_a_group, [&](const char* name) { return wanted.contains(name); });
}

std::uint64_t reads_to_spread_trials_over(double idle_jobs) {
  return static_cast<std::uint64_t>(
      std::clamp(idle_jobs / worth_grouping, 1.0, double{reads_between_trials}));
}

/// Chooses how to make the next reads. `jobs_per_group` is 0 if this one was too slow or not proven.
void learn(Grouping& grouping, double jobs_per_group) {
  const bool by_second = grouping.by_age == 0;
  if (!by_second) --grouping.by_age;
  if (by_second && jobs_per_group < jobs_worth_a_second) grouping.by_age = reads_between_trials;
  if (jobs_per_group < (by_second ? 1 : 2)) grouping.pause = reads_before_another_try;
}

template <class T>
bool failed_by(const SourceResult<T>& result, Failure::Kind kind) {
  return !result && result.error().kind == kind;
}

template <class T>
bool was_refused(const SourceResult<T>& result) {
  return failed_by(result, Failure::Kind::authentication) || failed_by(result, Failure::Kind::authorisation);
}

/// Asks a schedd who it is, with tokens or over SSL. Begins with the way that worked last.
Task<SourceResult<Ad>> greet(Session session, ScheddAddress address, bool& over_ssl) {
  const auto ssl = session.over_ssl();
  over_ssl &= ssl.has_value();
  auto first = co_await (over_ssl ? *ssl : session).schedd_ad(address);
  if (!ssl || !was_refused(first)) co_return first;
  auto second = co_await (over_ssl ? session : *ssl).schedd_ad(address);
  if (second) over_ssl = !over_ssl;
  if (!was_refused(second)) co_return second;
  const auto& by_token = (over_ssl ? second : first).error();
  const auto& by_ssl = (over_ssl ? first : second).error();
  co_return source_failure(
      std::max(by_token.kind, by_ssl.kind),
      fmt::format("with tokens: {}; over SSL: {}", by_token.detail, by_ssl.detail),
      by_ssl.kind == Failure::Kind::authorisation
          ? "have that schedd allow READ to the identity that it names, or set pool.ssl.certificate"
          : "for SSL, pool.ssl must name the authority of that schedd's certificate, and the certificate its "
            "host. "
            "Otherwise, " +
                by_token.remedy);
}

QueuePtr queue_of(JobLister& jobs, bool over_ssl) {
  auto queue = std::move(jobs.builder).finish();
  queue->over_ssl = over_ssl;
  return queue;
}

Task<SourceResult<QueuePtr>> read_grouped(Session session, const ScheddAddress& address,
                                          const AttributeNames& wanted, Now began, double idle_jobs,
                                          ScheddMemory& memory) {
  auto& grouping = memory.grouping;
  // A trial by the second can double the cost of a read, so long queues do not all make theirs in one cycle.
  if (!std::exchange(grouping.has_begun, true))
    grouping.by_age *=
        1 + static_cast<int>(stable_hash(address.sinful) % reads_to_spread_trials_over(idle_jobs));
  if (idle_jobs > most_jobs_by_second) grouping.by_age = std::max(grouping.by_age, 1);
  const bool by_second = grouping.by_age == 0;
  JobLister jobs(session, address, wanted, memory.bad_ads);
  GroupedRead read(jobs, began, idle_jobs);
  const auto grouped = co_await read.run(by_second);
  if (by_second && read.has_too_many_seconds()) {
    learn(grouping, 1);
    co_return co_await read_grouped(session, address, wanted, began, idle_jobs, memory);
  }
  if (grouped || failed_by(grouped, Failure::Kind::timeout))
    learn(grouping, grouped ? read.jobs_per_group() : 0);
  co_return grouped.transform([&] { return queue_of(jobs, memory.over_ssl); });
}

/// Grouped where that is worth a try, and job by job if that fails in any way but for lack of time.
Task<SourceResult<QueuePtr>> read_jobs(Session session, const ScheddAddress& address,
                                       const AttributeNames& wanted, const Ad& self, ScheddMemory& memory) {
  auto& grouping = memory.grouping;
  const Now began{session.now().instant,
                  std::min(self["MyCurrentTime"].integer().value_or(0), UnixTime{1} << 40U)};
  const auto idle_jobs = quantity(self["TotalIdleJobs"]).value_or(0);
  SourceResult<QueuePtr> grouped;
  if (grouping.pause > 0) {
    --grouping.pause;
  } else if (can_group(wanted) && began.unix_time > 0 && idle_jobs >= worth_grouping) {
    grouped = co_await read_grouped(session, address, wanted, began, idle_jobs, memory);
    if (grouped || !is_worth_retrying(grouped.error())) co_return grouped;
  }
  JobLister jobs(session, address, wanted, memory.bad_ads);
  const auto listed = co_await read_listed(jobs);
  if (failed_by(listed, Failure::Kind::timeout)) grouping.pause = 0;  // It may be too long to list.
  if (!listed) co_return std::unexpected(listed.error());
  if (!grouped && !failed_by(grouped, Failure::Kind::connectivity)) learn(grouping, 0);
  co_return queue_of(jobs, memory.over_ssl);
}

Task<SourceResult<QueuePtr>> read_once(Session session, const std::string& schedd,
                                       const ScheddAddress& address, const AttributeNames& wanted,
                                       ScheddMemory& memory) {
  const auto self = co_await greet(session, address, memory.over_ssl);
  if (!self) co_return std::unexpected(self.error());
  if (!equal_ignoring_case(self->text("Name"), schedd))
    co_return unproven(fmt::format("its address {} is answered by '{}'", address.sinful, self->text("Name")));

  const auto accepted = memory.over_ssl ? session.over_ssl().value_or(session) : session;
  const JobLister jobs(accepted, address, wanted, memory.bad_ads);
  co_await memory.bad_ads.update(accepted, jobs.source);
  auto queue = co_await read_jobs(accepted, address, wanted, *self, memory);
  if (!queue) co_return std::unexpected(memory.bad_ads.note_failure(queue.error()));
  memory.bad_ads.note_success();
  co_return queue;
}

}  // namespace

Task<SourceResult<QueuePtr>> read_queue(Session session, std::string schedd, ScheddAddress address,
                                        AttributeNames wanted, ScheddMemory& memory) {
  if (!is_usable(address)) co_return unusable_address();
  co_return co_await with_one_retry(session,
                                    [&] { return read_once(session, schedd, address, wanted, memory); });
}

Task<SourceResult<QueuePtr>> read_job(Session session, ScheddAddress address, AttributeNames wanted,
                                      std::string id) {
  if (!is_usable(address)) co_return unusable_address();
  const auto parts = split(id, ".");
  const auto constraint =
      fmt::format("ClusterId =?= {} && ProcId =?= {} && ({})", parse_integer(parts.at(0)).value_or(-1),
                  parse_integer(parts.at(1)).value_or(-1), idle_or_running);
  bool over_ssl = false;
  if (session.over_ssl()) {
    if (const auto self = co_await greet(session, address, over_ssl); !self)
      co_return std::unexpected(self.error());
  }
  BadAds none;
  JobLister jobs(over_ssl ? session.over_ssl().value_or(session) : session, address, wanted, none);
  const auto listed = co_await jobs.add_jobs(constraint);
  co_return listed.transform([&] { return queue_of(jobs, over_ssl); });
}

}  // namespace glidepath::condor
