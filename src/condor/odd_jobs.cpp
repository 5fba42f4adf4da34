#include "condor/odd_jobs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "condor/retry.hpp"

namespace glidepath::condor {
namespace {

constexpr std::size_t id_columns = 2;

/// So many oversized jobs can be screened in each query without delaying it much.
constexpr Count few = 16;
constexpr int most_samples = 12;

/// Jobs share their cluster's attributes, so one long value can be screened a million times over.
constexpr int enough_to_blame_a_cluster = 4;

/// A few lines in each job can evaluate to 64 KiB. Past this much in all, only short values are kept.
constexpr std::size_t most_bytes_kept = std::size_t{64} << 20U;
constexpr std::size_t short_value = 256;

template <class T>
bool lost_connection(const SourceResult<T>& result) {
  return !result && result.error().kind == Failure::Kind::connectivity;
}

/// condor_q asks for the first with any summary, and for the second when it prints a whole ad.
std::vector<std::string> with_implied(std::vector<std::string> columns) {
  columns.insert(columns.end(), {"JobUniverse", "self"});
  return columns;
}

/// Selects these jobs, which must be sorted, and any that lie between.
std::string from_first_to_last(std::span<const JobId> jobs) {
  return fmt::format(
      "(ClusterId > {0} || ClusterId == {0} && ProcId >= {1}) && (ClusterId < {2} || ClusterId == {2} && "
      "ProcId <= {3})",
      jobs.front().cluster, jobs.front().process, jobs.back().cluster, jobs.back().process);
}

}  // namespace

OddJobs::OddJobs(JobQuery query, const std::vector<std::string>& columns, std::string among, JobSet& fatal)
    : query_(std::move(query)),
      columns_(columns.begin() + id_columns, columns.end()),
      passes_screen_(query_.screen.can_evaluate(with_implied(columns_))),
      is_oversized_(Screen::is_oversized(with_implied(columns_))),
      among_(std::move(among)),
      fatal_(fatal) {}

std::string OddJobs::is_in_time() const {
  return query_.gives_up_at ? fmt::format("time() < {}", *query_.gives_up_at) : "true";
}

std::string OddJobs::is_not_set_aside() const {
  auto test = is_in_time();
  for (const auto* jobs : {&std::as_const(fatal_), &oversized_}) {
    if (!jobs->empty()) test += " && !" + jobs->constraint();
  }
  return test;
}

std::string OddJobs::is_ordinary() const {
  return fmt::format("({} && {})", is_not_set_aside(), passes_screen_);
}

std::string OddJobs::is_odd() const { return fmt::format("{} && !{}", among_, is_ordinary()); }

Task<SourceResult<std::vector<JobId>>> OddJobs::ids_of(std::string which, std::optional<Count> limit) const {
  std::vector<JobId> ids;
  const auto read =
      co_await query_.session.sample_jobs(query_.address, std::move(which), {"ClusterId", "ProcId"}, limit,
                                          [&](const Row& row) { ids.push_back(JobId::of(row)); });
  std::ranges::sort(ids);
  co_return read.transform([&] { return std::move(ids); });
}

Task<SourceResult<bool>> OddJobs::set_costly_ones_aside() {
  auto odd = co_await ids_of(is_odd(), few);
  if (odd && std::ssize(*odd) == few) {
    const auto found = co_await find_oversized();
    if (!found) odd = std::unexpected(found.error());
  }
  if (lost_connection(odd) && query_.screen.is_second_try()) {
    const auto found = co_await find_costly_ones(true);
    co_return found.transform([] { return true; });
  }
  if (odd && odd->empty()) fatal_ = {};
  co_return odd.transform([](const auto& ids) { return !ids.empty(); });
}

Task<SourceResult<>> OddJobs::find_costly_ones(bool fatal_too) {
  if (fatal_too) {
    const auto all = co_await ids_of(among_, std::nullopt);
    if (!all) co_return std::unexpected(all.error());
    if (const auto found = co_await find_fatal(*all, query_.session.with_time_share(2)); !found)
      co_return found;
  }
  co_return co_await find_oversized();
}

/// Halves the range for as long as screening it loses the connection, and merely counting it does not.
Task<SourceResult<>> OddJobs::find_fatal(std::span<const JobId> jobs, const Session& session) {
  std::map<Count, int> found_in;
  for (std::vector left{jobs}; !left.empty() && !fatal_.is_full();) {
    const auto some = left.back();
    left.pop_back();
    if (std::ranges::all_of(some, [&](JobId job) { return fatal_.contains(job); })) continue;
    const auto range = from_first_to_last(some);
    auto counted = co_await session.job_totals(
        query_.address,
        fmt::format("{} && {} && {} && {}", range, among_, is_not_set_aside(), is_oversized_));
    if (lost_connection(counted) && some.size() > 1) {
      left.insert(left.end(), {some.first(some.size() / 2), some.subspan(some.size() / 2)});
      continue;
    }
    if (lost_connection(counted)) {
      counted = co_await session.job_totals(query_.address, range);
      if (counted) fatal_.add(some.front());
      if (counted && ++found_in[some.front().cluster] == enough_to_blame_a_cluster)
        fatal_.add_cluster(some.front().cluster);
    }
    if (!counted) co_return std::unexpected(counted.error());
  }
  co_return {};
}

/// The schedd stops at a query's limit, so each sample takes it little time.
Task<SourceResult<>> OddJobs::find_oversized() {
  std::map<Count, int> found_in;
  for (int sample = 0; sample < most_samples; ++sample) {
    const auto jobs = co_await ids_of(
        fmt::format("{} && {} && !{} && {}", among_, is_not_set_aside(), passes_screen_, is_oversized_), few);
    if (!jobs || std::ssize(*jobs) < few) co_return jobs.transform([](const auto&) {});
    for (const auto job : *jobs) {
      oversized_.add(job);
      if (++found_in[job.cluster] == enough_to_blame_a_cluster) oversized_.add_cluster(job.cluster);
    }
  }
  co_return {};
}

Task<SourceResult<>> OddJobs::read(std::vector<JobId> jobs, RowHandler on_row) {
  std::ranges::sort(jobs);
  fatal_.keep_only_runs_with(jobs);
  for (const auto job : jobs) cells_.try_emplace(job, columns_.size(), std::string(unreadable_cell));

  std::vector<JobId> usual;
  std::vector<JobId> large;
  for (const auto job : jobs) {
    if (!fatal_.contains(job)) (oversized_.contains(job) ? large : usual).push_back(job);
  }
  const auto session = query_.session.with_time_share(3);
  auto fetched = co_await fetch(std::move(usual), columns_, session);
  for (std::size_t at = 0; fetched && !large.empty() && at < columns_.size(); ++at) {
    const auto column = Columns(columns_).subspan(at, 1);
    const auto too_long = co_await ids_of(fmt::format("{} && !{} && {}", oversized_.constraint(),
                                                      fatal_.constraint(), Screen::is_oversized(column)),
                                          few);
    fetched = too_long.transform([](const auto&) {});
    if (too_long && std::ssize(*too_long) < few) fetched = co_await fetch(large, column, session);
  }
  // What is still missing then stays unreadable, so that odd jobs cannot cost us the ordinary ones.
  if (!fetched && is_worth_retrying(fetched.error()) && !query_.screen.is_second_try()) co_return fetched;

  for (std::vector<std::string_view> row; const auto& [job, cells] : cells_) {
    const std::array id{std::to_string(job.cluster), std::to_string(job.process)};
    row.assign(id.begin(), id.end());
    row.insert(row.end(), cells.begin(), cells.end());
    on_row(Row(row));
  }
  co_return {};
}

/// Asks for all these columns at once, and for each half of them of the jobs that did not come.
Task<SourceResult<>> OddJobs::fetch(std::vector<JobId> jobs, Columns columns, const Session& session) {
  if (jobs.empty()) co_return {};
  JobSet named;
  for (const auto job : jobs) {
    if (!named.is_full()) named.add(job);
  }
  const bool are_large = oversized_.contains(jobs.front());
  auto which = named.constraint();
  if (named.is_full() && are_large) which = oversized_.constraint() + " && !" + fatal_.constraint();
  if (named.is_full() && !are_large) {
    which = fmt::format("{} && {} && {} && !{}", from_first_to_last(jobs), among_, is_not_set_aside(),
                        passes_screen_);
  }

  // Naming an attribute makes the schedd send it, along with all that it reads.
  const auto naming = fmt::format("size(strcat(unparse({})))", fmt::join(columns, "), unparse("));
  std::set<JobId> missing(jobs.begin(), jobs.end());
  const auto read = co_await session.sample_jobs(
      query_.address,
      fmt::format(R"({} && {} && unparse(self) == "" && {})", is_in_time(), which,
                  query_.screen.can_send(columns)),
      {"ClusterId", "ProcId", "string(self)", naming}, std::nullopt, [&](const Row& row) {
        const auto job = JobId::of(row);
        if (missing.contains(job) && session.time_left() > Duration::zero() &&
            keep_values(job, row.text(id_columns), columns))
          missing.erase(job);
      });
  if (!read || columns.size() == 1) co_return read;
  jobs.assign(missing.begin(), missing.end());
  const auto first_half = co_await fetch(jobs, columns.first(columns.size() / 2), session);
  if (!first_half) co_return first_half;
  co_return co_await fetch(std::move(jobs), columns.subspan(columns.size() / 2), session);
}

bool OddJobs::keep_values(JobId job, const std::string& ad, Columns columns) {
  const auto values = parse_untrusted_ad(ad);
  if (!values) return false;
  AttributeNames in_error;
  for (const auto& column : columns) {
    if ((*values)[column].is_error()) in_error.insert(column);
  }
  const auto unsafe = in_error.empty() ? in_error : unsafe_attributes(ad, in_error, 0);
  auto& cells = cells_.at(job);
  for (const auto& column : columns) {
    auto literal = (*values)[column].literal();
    if (unsafe.contains(column) || (literal.size() > short_value && bytes_kept_ > most_bytes_kept)) continue;
    bytes_kept_ += literal.size();
    cells[static_cast<std::size_t>(&column - columns_.data())] = std::move(literal);
  }
  return true;
}

}  // namespace glidepath::condor
