#include "demand/job_columns.hpp"

namespace glidepath::demand {
namespace {

/// A Request* that is not a number here, such as one that reads TARGET, counts as 0 and rules out no slot.
double amount(const JobShape& jobs, JobColumns::Column column, double otherwise = 0) {
  return std::clamp(Value::from_literal(JobColumns::cell(jobs, column)).number().value_or(otherwise), 0.0,
                    1e15);
}

}  // namespace

JobColumns::JobColumns(const Queue& queue)
    : cpus(queue.column_of("RequestCpus")),
      memory(queue.column_of("RequestMemory")),
      gpus(queue.column_of("RequestGPUs")),
      disk(queue.column_of("RequestDisk")),
      autocluster(queue.column_of("AutoClusterId")),
      digest(queue.column_of("JobMaterializeDigestFile")),
      submitted(queue.column_of("TotalSubmitProcs")),
      materialized(queue.column_of("JobMaterializeNextProcId")),
      most_at_once(queue.column_of("JobMaterializeLimit")),
      most_idle(queue.column_of("JobMaterializeMaxIdle")),
      paused(queue.column_of("JobMaterializePaused")) {}

JobSize JobColumns::size_of(const JobShape& jobs) const {
  return {.request = {.cpus = std::max(std::ceil(amount(jobs, cpus)), 1.0),
                      .memory = amount(jobs, memory),
                      .gpus = std::ceil(amount(jobs, gpus)),
                      .disk = amount(jobs, disk)},
          // condor_submit always sets it, so it has no value only where it reads TARGET.
          .whole_slot = cell(jobs, cpus) == undefined};
}

std::optional<LateCluster> JobColumns::late_cluster_of(const JobShape& jobs) const {
  if (cell(jobs, digest) == undefined || amount(jobs, paused) > 0) return std::nullopt;
  return LateCluster{.digest = cell(jobs, digest),
                     .left = amount(jobs, submitted) - amount(jobs, materialized),
                     .room = amount(jobs, most_at_once, 1e9),
                     .most_idle = amount(jobs, most_idle, 1e9)};
}

}  // namespace glidepath::demand
