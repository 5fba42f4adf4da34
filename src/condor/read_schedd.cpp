#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "condor/constraints.hpp"
#include "condor/diagnosis.hpp"
#include "condor/odd_jobs.hpp"
#include "condor/parse_queue.hpp"
#include "condor/reads.hpp"
#include "condor/retry.hpp"

namespace glidepath::condor {
namespace {

/// To print its totals, condor_q evaluates JobStatus and JobUniverse too, so they must be plain numbers.
constexpr const char* suits_a_summary =
    R"(member(unparse(JobStatus), {"1", "2"}) && )"
    R"(member(unparse(JobUniverse), {"5", "7", "9", "10", "11", "12", "13"}))";

/// With fewer idle jobs, the further queries that grouping takes cost more than they save.
constexpr double least_jobs_to_group = 2000;

/// After a grouped read that could not be proven or saved nothing, this many reads list every job instead.
constexpr int reads_without_grouping = 10;

/// After grouping by EnteredCurrentStatus gave too many groups, this many reads group by ranges of age.
constexpr int reads_between_trials = 60;

/// With fewer jobs in each group, grouping by EnteredCurrentStatus costs more than one query for each range.
constexpr double least_jobs_per_timestamp = 8;

/// A longer queue is never grouped by EnteredCurrentStatus: a group for each job could outlast query_timeout.
constexpr double most_jobs_by_timestamp = 200'000;

/// The schedd adds these to a group's ad, and ServerTime only to a job's.
constexpr std::array group_ad_attributes{"Id", "JobCount", "JobIds"};
constexpr const char* server_time_attribute = "servertime";

bool is_usable(const ScheddAddress& address) {
  return address.sinful.starts_with('<') && address.sinful.ends_with('>') && !address.sinful.contains(' ') &&
         address.version.starts_with("$CondorVersion:") &&
         is_plain_text(address.sinful + address.version + address.platform);
}

std::unexpected<Failure> unusable_address() {
  return unproven("its ad in the collector has no usable address or version");
}

/// How many jobs the schedd says that it sent.
SourceResult<double> jobs_sent(const Ad& summary) {
  const auto jobs = quantity(summary["Jobs"]);
  const auto scheduler_jobs = quantity(summary["SchedulerJobs"]);
  if (!jobs || !scheduler_jobs || !summary["AllusersJobs"].integer() || !summary["ServerTime"].integer()) {
    return unproven("the summary is not the schedd's own");
  }
  if (!summary["MyName"].is_undefined()) return unproven("the reply covers only one user's jobs");
  return *jobs + *scheduler_jobs;
}

/// Rule R9. The two counts are taken moments apart, so a live queue may differ a little.
bool counts_agree(double listed, double totalled) {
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
  /// `among` is fixed, and the groups' own constraints are applied here: a schedd answers a constraint that
  /// ends in error with an empty list, which could not be told from an empty queue.
  JobLister(const JobQuery& how, const WantedOfJobs& wanted, ScheddMemory& memory,
            const std::string& among = may_be_live)
      : query(how),
        builder(wanted),
        odd_jobs_(how, builder.columns(), among, memory.fatal_jobs),
        memory_(memory) {}

  /// Leaves out the odd jobs: those whose expressions could harm the query (see condor/screen.hpp).
  [[nodiscard]] std::string screened(const std::string& constraint) const {
    return fmt::format("({}) && {}", constraint, odd_jobs_.is_ordinary());
  }

  Task<SourceResult<>> add_jobs(std::string constraint) {
    const auto summary =
        co_await list(screened(constraint), builder.columns(), [this](const Row& row) { builder.add(row); });
    if (summary) live_when_listed = live_jobs_in(*summary);
    co_return summary.transform([](const Ad&) {});
  }

  /// Call it before any other query: it finds the jobs that those must leave out by their ids.
  Task<SourceResult<>> add_expected_odd_jobs() {
    if (!memory_.expects_odd_jobs) co_return {};
    const auto any = co_await odd_jobs_.set_costly_ones_aside();
    if (!any) co_return std::unexpected(any.error());
    if (*any) co_return co_await add_odd_jobs();
    has_odd_jobs = memory_.expects_odd_jobs = false;
    co_return {};
  }

  /// Finds and reads the jobs that `screened` leaves out, unless this lister has already done so.
  Task<SourceResult<>> add_odd_jobs() {
    if (has_odd_jobs.has_value()) co_return {};
    auto others = co_await odd_jobs_.ids_of(fmt::format("!({}) && {}", suits_a_summary, odd_jobs_.is_odd()),
                                            std::nullopt);
    if (!others) co_return std::unexpected(others.error());
    auto ids = *std::move(others);
    listed += static_cast<double>(ids.size());
    const auto summary =
        co_await list(fmt::format("{} && {}", odd_jobs_.is_odd(), suits_a_summary), {"ClusterId", "ProcId"},
                      [&](const Row& row) { ids.push_back(JobId::of(row)); });
    if (!summary) co_return std::unexpected(summary.error());
    has_odd_jobs = memory_.expects_odd_jobs = !ids.empty();
    co_return co_await odd_jobs_.read(std::move(ids), [this](const Row& row) { builder.add(row); });
  }

  [[nodiscard]] Task<SourceResult<Ad>> totals_of(std::string constraint) const {
    const auto totals = co_await query.session.job_totals(query.address, std::move(constraint));
    co_return totals.and_then([&](const Ad& summary) { return unless_clock_jumped(summary); });
  }

  JobQuery query;
  QueueBuilder builder;
  double listed = 0;
  double live_when_listed = 0;
  std::optional<bool> has_odd_jobs;  // Unknown until they were looked for.

 private:
  [[nodiscard]] SourceResult<Ad> unless_clock_jumped(const Ad& summary) const {
    if (query.gives_up_at && summary["ServerTime"].integer() >= query.gives_up_at)
      return unproven("its clock jumped while it answered");
    return summary;
  }

  /// Reads jobs one by one, and returns the schedd's summary.
  Task<SourceResult<Ad>> list(std::string constraint, std::vector<std::string> columns, RowHandler on_row) {
    double rows = 0;
    const auto summary = co_await query.session.jobs(query.address, constraint, columns, [&](const Row& row) {
      on_row(row);
      ++rows;
    });
    const auto sent = summary.and_then(jobs_sent);
    if (!sent) co_return std::unexpected(sent.error());
    if (*sent != rows)
      co_return unproven(fmt::format("it sent {} jobs, and its summary counts {}", rows, *sent));
    listed += rows;
    co_return unless_clock_jumped(*summary);
  }

  OddJobs odd_jobs_;
  ScheddMemory& memory_;
};

Task<SourceResult<>> read_listed(JobLister& jobs) {
  auto read = co_await jobs.add_expected_odd_jobs();
  if (read) read = co_await jobs.add_jobs(may_be_live);
  if (!read) co_return read;
  const auto totals = co_await jobs.totals_of(may_be_live);
  const auto totalled = totals.and_then(jobs_sent);
  if (!totalled) co_return std::unexpected(totalled.error());
  if (jobs.listed < std::max(*totalled, jobs.live_when_listed)) read = co_await jobs.add_odd_jobs();
  if (!read) co_return read;
  // One submit or removal between the two queries can be most of a small queue.
  const auto came_meanwhile = live_jobs_in(*totals) - jobs.live_when_listed;
  if (counts_agree(jobs.listed, *totalled) || counts_agree(jobs.listed + came_meanwhile, *totalled))
    co_return {};
  co_return unproven(fmt::format("it lists {} jobs, and totals {}", jobs.listed, *totalled));
}

/// Lets the schedd sum up the jobs that were idle before the read began, and lists only the rest.
///
/// A grouped reply has no summary ad to prove it complete. But the set of jobs that have been idle since
/// before `began` can only shrink. So the groups are whole if they hold at least as many as the schedd counts
/// later.
class GroupedRead {
 public:
  GroupedRead(JobLister& lister, Now began, double idle_jobs)
      : lister_(lister),
        began_(began.unix_time),
        asked_(began.instant),
        most_by_timestamp_(static_cast<Count>(idle_jobs / least_jobs_per_timestamp)) {}

  /// Sizing needs to know how long jobs have waited, and a schedd cannot group by an expression such as age.
  /// `by_timestamp` groups by EnteredCurrentStatus, in one pass over the queue. Otherwise each range of ages
  /// gets a query of its own, which may give far fewer groups.
  Task<SourceResult<>> run(bool by_timestamp) {
    auto read = co_await lister_.add_expected_odd_jobs();
    if (!read) co_return read;
    std::string younger;
    std::set<Seconds, std::greater<>> waits{Seconds{0}};
    if (!by_timestamp) {
      waits.insert({long_wait, very_long_wait});
      waits.insert(lister_.builder.waits().begin(), lister_.builder.waits().end());
    }
    for (const auto wait : waits) {
      const auto latest = began_ - wait.count();
      read = co_await group(idle_before(std::min(latest + 1, began_)) + younger,
                            by_timestamp ? std::nullopt : std::optional(wait));
      if (!read) co_return std::unexpected(read.error());
      if (by_timestamp && has_too_many_timestamps()) co_return unproven("it has too many groups");
      younger = fmt::format(" && {} > {}", entered, latest);
    }
    // After the groups, so that a job which starts or stops meanwhile is counted twice, and never missed.
    read = co_await lister_.add_jobs(fmt::format("({}) =!= true && {}", idle_before(began_), may_be_live));
    if (read) read = co_await rule_out_hidden_attributes();
    if (!read) co_return read;
    const auto totals = co_await totals_of_the_grouped();
    const auto still_idle = totals.and_then(jobs_sent);
    if (!still_idle) co_return std::unexpected(still_idle.error());

    const auto elapsed = std::chrono::duration<double>(lister_.query.session.now().instant - asked_).count();
    if ((*totals)["ServerTime"].number().value_or(0) - static_cast<double>(began_) > elapsed + 5)
      co_return unproven("it gave an old time");
    if (jobs_ < *still_idle || !counts_agree(jobs_, *still_idle) ||
        !counts_agree(jobs_ + lister_.listed, lister_.live_when_listed)) {
      co_return unproven("its groups do not add up to its totals");
    }
    co_return {};
  }

  [[nodiscard]] double jobs_per_group() const { return jobs_ / std::max(groups_, 1.0); }
  [[nodiscard]] bool has_too_many_timestamps() const { return rows_ >= most_by_timestamp_; }

 private:
  /// Through `unparse`, since a job's owner can make EnteredCurrentStatus an expression.
  static constexpr std::string_view entered = "int(unparse(EnteredCurrentStatus))";
  static std::string idle_before(UnixTime time) {
    return fmt::format("{} && {} < {}", is_idle, entered, time);
  }

  /// Counts the jobs that the groups should hold. The screen's constraint costs the schedd much, so it is
  /// added only if the plain count suggests that there are odd jobs.
  Task<SourceResult<Ad>> totals_of_the_grouped() {
    if (lister_.has_odd_jobs != true) {
      const auto totals = co_await lister_.totals_of(idle_before(began_));
      if (!totals || (jobs_sent(*totals) == jobs_ && jobs_ + lister_.listed == lister_.live_when_listed))
        co_return totals;
      if (const auto read = co_await lister_.add_odd_jobs(); !read) co_return std::unexpected(read.error());
      if (lister_.has_odd_jobs == false) co_return totals;
    }
    co_return co_await lister_.totals_of(lister_.screened(idle_before(began_)));
  }

  Task<SourceResult<>> group(std::string of_age, std::optional<Seconds> wait) {
    auto columns = lister_.builder.group_columns();
    const auto usual = columns.size();
    columns.emplace_back("string(self)");  // With every expression that the other columns depend on.
    if (!wait) columns.emplace_back("EnteredCurrentStatus");
    // The schedd evaluates the constraint on each job, and again on each group's ad, which may lack all but
    // JobIds. A job can have JobIds too, so the screen applies to both, and `rule_out_hidden_attributes`
    // fails the read if such a job is idle.
    const auto constraint = lister_.screened(fmt::format(
        R"(({}) =?= true || unparse(JobIds) != "" && member(unparse(JobStatus), {{"", "1"}}))", of_age));
    const auto limit = wait ? std::nullopt : std::optional(most_by_timestamp_);
    bool comparable = true;
    std::unordered_set<std::uint64_t> seen;
    const auto read = co_await lister_.query.session.job_groups(
        lister_.query.address, constraint, columns, limit, [&](const Row& row) {
          ++rows_;
          if (!seen.insert(stable_hash(fmt::to_string(fmt::join(row.cells(), " ")))).second) return;
          const auto whole_ad = lower(row.cells()[usual]);
          comparable &= whole_ad.starts_with("\"[") && !whole_ad.contains(server_time_attribute);
          const auto since =
              wait ? IdleSince{began_ - wait->count(), true} : IdleSince{time_in(row[usual + 1]).value_or(0)};
          jobs_ += static_cast<double>(
              lister_.builder.add_group(Row(row.cells().first(usual)), since, began_).value_or(0));
          ++groups_;
        });
    if (read && !comparable) co_return unproven("a job reads an attribute that its group lacks");
    co_return read;
  }

  /// A group's ad has attributes of its own, which would hide a job's of the same name.
  Task<SourceResult<>> rule_out_hidden_attributes() const {
    // Never evaluated, since a job's owner wrote them.
    const auto totals = co_await lister_.totals_of(fmt::format(
        R"({} && (unparse({}) != ""))", is_idle, fmt::join(group_ad_attributes, R"() != "" || unparse()")));
    const auto jobs = totals.and_then(jobs_sent);
    if (jobs && *jobs > 0) co_return unproven("a job has an attribute that its group would hide");
    co_return jobs.transform([](double) {});
  }

  JobLister& lister_;
  UnixTime began_;  // By the schedd's clock.
  Instant asked_;   // The same moment, by ours.
  Count most_by_timestamp_;
  Count rows_ = 0;
  double jobs_ = 0;
  double groups_ = 0;
};

bool can_group(const AttributeNames& wanted) {
  return !wanted.contains(server_time_attribute) &&
         std::ranges::none_of(group_ad_attributes, [&](const char* name) { return wanted.contains(name); });
}

std::uint64_t reads_to_spread_trials_over(double idle_jobs) {
  return static_cast<std::uint64_t>(
      std::clamp(idle_jobs / least_jobs_to_group, 1.0, double{reads_between_trials}));
}

/// Chooses how to make the next reads. `jobs_per_group` is 0 if this one was too slow or not proven.
void plan_next_reads(Grouping& grouping, double jobs_per_group) {
  const bool by_timestamp = grouping.reads_by_age == 0;
  if (!by_timestamp) --grouping.reads_by_age;
  if (by_timestamp && jobs_per_group < least_jobs_per_timestamp) grouping.reads_by_age = reads_between_trials;
  if (jobs_per_group < (by_timestamp ? 1 : 2)) grouping.reads_without = reads_without_grouping;
}

template <class T>
bool failed_by(const SourceResult<T>& result, Failure::Kind kind) {
  return !result && result.error().kind == kind;
}

template <class T>
bool was_refused(const SourceResult<T>& result) {
  return failed_by(result, Failure::Kind::authentication) || failed_by(result, Failure::Kind::authorisation);
}

/// Gets the schedd's own ad from it, with a token or over SSL. Tries first the method that worked last.
Task<SourceResult<Ad>> authenticate(Session session, ScheddAddress address, bool& over_ssl) {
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
            "host. Otherwise, " +
                by_token.remedy);
}

/// By the method that `authenticate` has found to work.
Session as_accepted(const Session& session, bool over_ssl) {
  return over_ssl ? session.over_ssl().value_or(session) : session;
}

using MutableQueue = std::shared_ptr<Queue>;

MutableQueue queue_of(JobLister& jobs, bool over_ssl) {
  auto queue = std::move(jobs.builder).finish();
  queue->over_ssl = over_ssl;
  return queue;
}

Task<SourceResult<MutableQueue>> read_grouped(const JobQuery& query, const WantedOfJobs& wanted, Now began,
                                              double idle_jobs, ScheddMemory& memory) {
  auto& grouping = memory.grouping;
  // Trying EnteredCurrentStatus can double the cost of a read, so schedds do not all try it in one cycle.
  if (!std::exchange(grouping.has_begun, true))
    grouping.reads_by_age *=
        1 + static_cast<int>(stable_hash(query.address.sinful) % reads_to_spread_trials_over(idle_jobs));
  if (idle_jobs > most_jobs_by_timestamp) grouping.reads_by_age = std::max(grouping.reads_by_age, 1);
  const bool by_timestamp = grouping.reads_by_age == 0;
  JobLister jobs(query, wanted, memory);
  GroupedRead read(jobs, began, idle_jobs);
  const auto grouped = co_await read.run(by_timestamp);
  if (by_timestamp && read.has_too_many_timestamps()) {
    plan_next_reads(grouping, 1);
    co_return co_await read_grouped(query, wanted, began, idle_jobs, memory);
  }
  if (grouped || failed_by(grouped, Failure::Kind::timeout))
    plan_next_reads(grouping, grouped ? read.jobs_per_group() : 0);
  co_return grouped.transform([&] { return queue_of(jobs, memory.over_ssl); });
}

/// Groups the idle jobs of a long queue. If that fails, other than by a timeout, it lists every job.
Task<SourceResult<MutableQueue>> read_jobs(JobQuery query, const WantedOfJobs& wanted, const Ad& schedd_ad,
                                           ScheddMemory& memory) {
  auto& grouping = memory.grouping;
  const Now began{query.session.now().instant,
                  std::min(schedd_ad["MyCurrentTime"].integer().value_or(0), UnixTime{1} << 40U)};
  if (began.unix_time > 0) query.gives_up_at = began.unix_time + query.session.time_left() / Seconds{1} + 5;
  const auto idle_jobs = quantity(schedd_ad["TotalIdleJobs"]).value_or(0);
  SourceResult<MutableQueue> grouped;
  if (grouping.reads_without > 0) {
    --grouping.reads_without;
  } else if (can_group(wanted.attributes) && began.unix_time > 0 && idle_jobs >= least_jobs_to_group) {
    grouped = co_await read_grouped(query, wanted, began, idle_jobs, memory);
    if (grouped || !is_worth_retrying(grouped.error())) co_return grouped;
  }
  JobLister jobs(query, wanted, memory);
  const auto listed = co_await read_listed(jobs);
  if (failed_by(listed, Failure::Kind::timeout)) grouping.reads_without = 0;  // It may be too long to list.
  if (!listed) co_return std::unexpected(listed.error());
  if (!grouped && !failed_by(grouped, Failure::Kind::connectivity)) plan_next_reads(grouping, 0);
  co_return queue_of(jobs, memory.over_ssl);
}

Task<SourceResult<MutableQueue>> read_once(Session session, const std::string& schedd,
                                           const ScheddAddress& address, const WantedOfJobs& wanted,
                                           Screen screen, ScheddMemory& memory) {
  const auto schedd_ad = co_await authenticate(session, address, memory.over_ssl);
  if (!schedd_ad) co_return std::unexpected(schedd_ad.error());
  if (!equal_ignoring_case(schedd_ad->text("Name"), schedd))
    co_return unproven(
        fmt::format("its address {} is answered by '{}'", address.sinful, schedd_ad->text("Name")));

  const auto accepted = as_accepted(session, memory.over_ssl);
  const bool expected_odd_jobs = memory.expects_odd_jobs;
  auto queue = co_await read_jobs({accepted, address, screen}, wanted, *schedd_ad, memory);
  if (queue) (*queue)->read_at = time_in((*schedd_ad)["MyCurrentTime"]).value_or(0);
  if (!queue && !expected_odd_jobs) memory.expects_odd_jobs = true;
  co_return queue;
}

Task<SourceResult<MutableQueue>> read_some_jobs(JobQuery query, const WantedOfJobs& wanted, std::string which,
                                                bool over_ssl) {
  ScheddMemory none;
  JobLister jobs(query, wanted, none, which);
  auto read = co_await jobs.add_expected_odd_jobs();
  if (read) read = co_await jobs.add_jobs(which);
  co_return read.transform([&] { return queue_of(jobs, over_ssl); });
}

std::string constraint_for(const JobSelection& which) {
  return fmt::format("ClusterId =?= {}{}", which.cluster,
                     which.process ? fmt::format(" && ProcId =?= {}", *which.process) : "");
}

Task<SourceResult<Count>> count_unmaterialized(Session session, ScheddAddress address, JobSelection which) {
  const std::vector<std::string> columns{"JobMaterializeNextProcId", "TotalSubmitProcs"};
  // After our constraint, condor_q adds one that evaluates JobMaterializeDigestFile.
  const auto constraint =
      fmt::format("{} && {} && {} && {}", constraint_for({which.cluster}), is_simple(columns[0]),
                  is_simple(columns[1]), is_simple("JobMaterializeDigestFile"));
  Count jobs = 0;
  const auto read =
      co_await session.late_clusters(std::move(address), constraint, columns, [&](const Row& row) {
        const auto next = static_cast<Count>(quantity(row[0]).value_or(0));
        const auto total = static_cast<Count>(quantity(row[1]).value_or(0));
        jobs = which.process ? Count{next <= *which.process && *which.process < total ? 1 : 0}
                             : std::max<Count>(total - next, 0);
      });
  co_return read.transform([&] { return jobs; });
}

/// Those in the queue that are neither idle nor running.
Task<SourceResult<>> count_the_others(Session session, ScheddAddress address, JobSelection which,
                                      SelectedJobs& jobs) {
  const auto totals =
      co_await session.job_totals(address, fmt::format("{} && !({})", constraint_for(which), may_be_live));
  const auto all = totals.and_then(jobs_sent);
  if (!all) co_return std::unexpected(all.error());
  const auto counted = [&](const std::string& status) {
    return static_cast<Count>(quantity((*totals)[status]).value_or(0) +
                              quantity((*totals)["Scheduler" + status]).value_or(0));
  };
  jobs.held = counted("Held");
  jobs.suspended = counted("Suspended");
  jobs.leaving = std::max<Count>(static_cast<Count>(*all) - jobs.held - jobs.suspended, 0);
  co_return {};
}

/// Retries once (rule R1). The second try uses a stricter screen, in case a job's expression failed the
/// first.
template <class Read>
Task<SourceResult<MutableQueue>> with_screens(Session session, Read read) {
  Screen screen(Screen::For::schedd);
  co_return co_await with_one_retry(session, [&] -> Task<SourceResult<MutableQueue>> {
    auto queue = co_await read(screen);
    if (!queue) screen = screen.after(queue.error());
    co_return queue;
  });
}

/// The queue stands even if its jobs' ads cannot be read.
Task<SourceResult<QueuePtr>> with_ads(SourceResult<MutableQueue> queue, JobAds& ads, Session session,
                                      ScheddAddress address, std::optional<AttributeNames> for_start,
                                      std::string among) {
  if (!queue || !for_start) co_return queue;
  const auto accepted = as_accepted(session, (*queue)->over_ssl);
  co_return co_await ads.add_to(*queue, accepted.with_time_share(2), address, *std::move(for_start),
                                std::move(among));
}

}  // namespace

Task<SourceResult<QueuePtr>> read_queue(Session session, std::string schedd, ScheddAddress address,
                                        WantedOfJobs wanted, ScheddMemory& memory,
                                        std::optional<AttributeNames> for_start) {
  if (!is_usable(address)) co_return unusable_address();
  auto queue = co_await with_screens(
      session, [&](Screen screen) { return read_once(session, schedd, address, wanted, screen, memory); });
  co_return co_await with_ads(std::move(queue), memory.job_ads, session, address, std::move(for_start),
                              "true");
}

Task<SourceResult<SelectedJobs>> read_selected_jobs(Session session, ScheddAddress address,
                                                    WantedOfJobs wanted,
                                                    std::optional<AttributeNames> for_start,
                                                    JobSelection which) {
  if (!is_usable(address)) co_return unusable_address();
  bool over_ssl = false;
  if (session.over_ssl()) {
    if (const auto schedd_ad = co_await authenticate(session, address, over_ssl); !schedd_ad)
      co_return std::unexpected(schedd_ad.error());
  }
  const auto accepted = as_accepted(session, over_ssl);
  // In the order in which a job goes through them, so that one which moves on meanwhile is not missed.
  const auto unmaterialized = co_await count_unmaterialized(accepted, address, which);
  if (!unmaterialized) co_return std::unexpected(unmaterialized.error());
  const auto constraint = fmt::format("{} && ({})", constraint_for(which), may_be_live);
  auto queue = co_await with_screens(session, [&](Screen screen) {
    return read_some_jobs({accepted, address, screen}, wanted, constraint, over_ssl);
  });
  JobAds ads;
  const auto live =
      co_await with_ads(std::move(queue), ads, session, address, std::move(for_start), constraint);
  if (!live) co_return std::unexpected(live.error());
  SelectedJobs jobs{*live};
  if (which.process && !jobs.live->shapes.empty()) co_return jobs;
  jobs.unmaterialized = *unmaterialized;
  const auto others = co_await count_the_others(accepted, address, which, jobs);
  co_return others.transform([&] { return jobs; });
}

}  // namespace glidepath::condor
