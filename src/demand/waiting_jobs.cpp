#include "demand/waiting_jobs.hpp"

#include "demand/matchmaking/requests.hpp"

namespace glidepath::demand {

void WaitingJobsTally::add(const Shape& shape, const EntrySet& entries) {
  if (entries.none()) return;
  for (const auto& part : shape.parts) {
    auto jobs = part.counts().idle;
    if (jobs == 0) continue;
    const auto& columns = columns_.try_emplace(part.queue, *part.queue).first->second;
    const auto late = columns.late_cluster_of(*part.jobs);
    auto to_come = late && late_clusters_.emplace(part.queue, late->digest).second ? late->jobs_to_come() : 0;
    auto size = columns.size_of(*part.jobs);
    size.request.disk = 0;  // No entry's ad states its disk, and jobs differ in it most.
    for (const auto& [ad, idle] : stated_ != nullptr ? std::span(part.jobs->ads) : std::span<const JobAd>()) {
      const auto& ruled_out = stated_->judge(written_job(*part.queue, columns, *part.jobs, ad.get())).no;
      add(entries - ruled_out, size, idle + std::exchange(to_come, 0));
      jobs -= idle;
    }
    add(entries, size, jobs + to_come);
  }
}

void WaitingJobsTally::add(const EntrySet& entries, const JobSize& size, Count jobs) {
  if (jobs <= 0 || entries.none()) return;
  const auto [place, is_new] = places_.try_emplace(entries, waiting_.size());
  (is_new ? waiting_.emplace_back(entries) : waiting_[place->second]).by_size[size] += jobs;
}

}  // namespace glidepath::demand
