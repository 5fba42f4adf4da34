#include "condor/parse_queue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <ranges>

namespace glidepath::condor {
namespace {

enum JobColumn : std::uint8_t {
  cluster,
  process,
  status,
  entered,
  server_time,
  remote_host,
  fqan,
  queued,
  holds,
  last_start,
  last_run_time,
  first_of_project
};
enum GroupColumn : std::uint8_t { job_count, job_ids, group_fqan };
constexpr const char* fqan_name = "x509UserProxyFirstFQAN";
constexpr Count idle_status = 1;
constexpr Count running_status = 2;

/// A job's owner can edit its dates, and one wait of years would be all that a mean shows.
constexpr std::chrono::days longest_believable_wait{90};

bool is_usable(std::string_view name, const Value& value) {
  if (value.is_absent()) return true;
  if (equal_ignoring_case(name, "RequestCpus")) return quantity(value).has_value();
  return is_readable(value);
}

/// When a running job last became idle. Its start has overwritten EnteredCurrentStatus, and LastVacateTime
/// misses a job that exited and was put back.
std::optional<UnixTime> became_idle(const Row& job) {
  // No attribute dates a release.
  if (const auto held = job[holds]; !held.is_absent() && held.number() != 0) return std::nullopt;
  if (job[last_start].is_absent()) return time_in(job[queued]);
  const auto began = time_in(job[last_start]);
  const auto ran = quantity(job[last_run_time]);
  return began && ran ? std::optional(*began + static_cast<UnixTime>(*ran)) : std::nullopt;
}

JobRun run_of(const Row& job) {
  JobRun run{.started = time_in(job[entered]).value_or(0), .waited = std::nullopt};
  for (const auto column : {cluster, process, last_start}) boost::hash_combine(run.id, job.cells()[column]);
  const auto since = became_idle(job);
  if (!since || *since > run.started || run.started > time_in(job[server_time])) return run;
  if (const Seconds waited{run.started - *since}; waited <= longest_believable_wait) run.waited = waited;
  return run;
}

}  // namespace

QueueBuilder::QueueBuilder(WantedOfJobs wanted)
    : columns_{"ClusterId",
               "ProcId",
               "JobStatus",
               "EnteredCurrentStatus",
               "ServerTime",
               "RemoteHost",
               fqan_name,
               "QDate",
               "NumHolds",
               "JobLastStartDate",
               "LastRemoteWallClockTime"} {
  if (wanted.project) {
    const auto& names = projects_.emplace(*wanted.project).attributes();
    columns_.insert(columns_.end(), names.begin(), names.end());
  }
  auto& attributes = wanted.attributes;
  attributes.insert("RequestCpus");
  queue_.attributes.assign(attributes.begin(), attributes.end());
  queue_.waits = std::move(wanted.waits);
  columns_.insert(columns_.end(), attributes.begin(), attributes.end());
}

/// Adds the cells to what the caller has put into `key_`.
JobShape& QueueBuilder::shape_of(const Row& row) {
  const auto cells = row.cells().last(queue_.attributes.size());
  for (const auto cell : cells) key_.append(cell).push_back('\0');
  const auto [found, is_new] = shape_index_.try_emplace(key_, queue_.shapes.size());
  if (!is_new) return queue_.shapes[found->second];

  auto& shape = queue_.shapes.emplace_back();
  shape.cells.reserve(cells.size());
  for (const auto& [name, cell] : std::views::zip(queue_.attributes, cells)) {
    const bool readable = is_usable(name, Value::from_literal(cell));
    shape.cells.emplace_back(readable ? cell : "undefined");
    if (!readable) shape.unreadable.insert(name);
  }
  return shape;
}

void QueueBuilder::add_idle_jobs(JobShape& shape, Count jobs, IdleSince since, UnixTime now,
                                 const Value& proxy_group) const {
  const Seconds waited{now - since.time};
  shape.counts += {.idle = jobs,
                   .idle_10m = waited >= long_wait ? jobs : 0,
                   .idle_1h = waited >= very_long_wait ? jobs : 0,
                   .idle_voms = proxy_group.is_absent() ? 0 : jobs};
  shape.idle_since.include(since);
  for (std::size_t i = 0; i < queue_.waits.size() && queue_.waits[i] <= waited; ++i) {
    shape.idle_for_waits.resize(queue_.waits.size());
    shape.idle_for_waits[i] += jobs;
  }
}

void QueueBuilder::add(const Row& job) {
  const auto number = job[status].number();
  const bool has_odd_status = number != idle_status && number != running_status;
  key_ = has_odd_status ? "?" : "";  // Or the jobs that are otherwise like it would be skipped with it.
  auto& shape = shape_of(job);
  if (shape.example.empty() || (number != running_status && shape.counts.idle == 0))
    shape.example = fmt::format("{}.{}", job.cells()[cluster], job.cells()[process]);
  if (number == running_status) {
    ++shape.counts.running;
    shape.runs.push_back(run_of(job));
    auto host = job.text(remote_host);
    if (host.empty() || !is_plain_text(host)) return;
    shape.running_on.push_back(std::move(host));
    if (projects_) {
      const auto cells = job.cells().subspan(first_of_project, projects_->attributes().size());
      shape.projects.push_back(projects_->place_of(cells, queue_));
    }
    return;
  }
  if (has_odd_status) shape.unreadable.insert("JobStatus");
  const auto now = time_in(job[server_time]).value_or(0);
  const auto since = time_in(job[entered]);
  add_idle_jobs(shape, 1, {std::min(since.value_or(now), now), !since}, now, job[fqan]);
}

std::vector<std::string> QueueBuilder::group_columns() const {
  std::vector<std::string> columns{"JobCount", "JobIds", fqan_name};
  columns.insert(columns.end(), queue_.attributes.begin(), queue_.attributes.end());
  return columns;
}

std::optional<Count> QueueBuilder::add_group(const Row& group, IdleSince since, UnixTime now) {
  const auto jobs = group[job_count].integer();
  if (!jobs || !quantity(*jobs)) return std::nullopt;
  key_.clear();
  auto& shape = shape_of(group);
  if (shape.counts.idle == 0) {
    const auto ids = group.text(job_ids);
    shape.example = ids.substr(0, ids.find(' '));
  }
  add_idle_jobs(shape, *jobs, since, now, group[group_fqan]);
  return jobs;
}

}  // namespace glidepath::condor
