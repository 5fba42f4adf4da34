#include "snapshot/queue.hpp"

#include <fmt/format.h>

namespace glidepath {
namespace {

enum Column : std::uint8_t {
  cluster,
  process,
  status,
  entered,
  server_time,
  remote_host,
  fqan,
  first_of_shape
};
constexpr Count idle_status = 1;
constexpr Count running_status = 2;

bool is_readable(std::string_view name, const Value& value) {
  if (value.is_absent()) return true;
  if (equal_ignoring_case(name, "RequestCpus")) return quantity(value).has_value();
  return is_plain_text(value.string().value_or(""));
}

}  // namespace

JobCounts& JobCounts::operator+=(const JobCounts& other) {
  idle += other.idle;
  idle_10m += other.idle_10m;
  idle_1h += other.idle_1h;
  idle_voms += other.idle_voms;
  running += other.running;
  return *this;
}

QueueBuilder::QueueBuilder(AttributeNames wanted)
    : columns_{"ClusterId",
               "ProcId",
               "JobStatus",
               "EnteredCurrentStatus",
               "ServerTime",
               "RemoteHost",
               "x509UserProxyFirstFQAN"} {
  wanted.insert("RequestCpus");
  columns_.insert(columns_.end(), wanted.begin(), wanted.end());
}

JobShape& QueueBuilder::shape_of(const Row& job) {
  key_.clear();
  for (const auto cell : job.cells().subspan(first_of_shape)) key_.append(cell).push_back('\0');
  const auto [found, is_new] = shape_index_.try_emplace(key_, queue_.shapes.size());
  if (!is_new) return queue_.shapes[found->second];

  auto& shape = queue_.shapes.emplace_back();
  shape.example = fmt::format("{}.{}", job.cells()[cluster], job.cells()[process]);
  for (std::size_t column = first_of_shape; column < columns_.size(); ++column) {
    if (auto value = job[column]; is_readable(columns_[column], value)) {
      shape.ad.set(columns_[column], std::move(value));
    } else {
      shape.unreadable.insert(columns_[column]);
    }
  }
  return shape;
}

void QueueBuilder::add(const Row& job) {
  auto& shape = shape_of(job);
  if (job[status].number() == running_status) {
    ++shape.counts.running;
    if (auto host = job.text(remote_host); !host.empty()) shape.running_on.push_back(std::move(host));
    return;
  }
  ++shape.counts.idle;
  if (job[status].number() != idle_status) shape.unreadable.insert("JobStatus");
  if (!job[fqan].is_absent()) ++shape.counts.idle_voms;
  const auto since = job[entered].number();
  const auto now = job[server_time].number();
  if (since && now && *now - *since >= 600) ++shape.counts.idle_10m;
  if (since && now && *now - *since >= 3600) ++shape.counts.idle_1h;
}

}  // namespace glidepath
