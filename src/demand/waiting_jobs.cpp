#include "demand/waiting_jobs.hpp"

namespace glidepath::demand {

void WaitingJobsTally::add(const Shape& shape, EntrySet entries) {
  if (shape.counts.idle == 0 || entries.none()) return;
  const auto [place, is_new] = places_.try_emplace(std::move(entries), waiting_.size());
  auto& by_size = (is_new ? waiting_.emplace_back(place->first) : waiting_[place->second]).by_size;
  for (const auto& part : shape.parts) {
    auto jobs = part.counts().idle;
    if (jobs == 0) continue;
    const auto& columns = columns_.try_emplace(part.queue, *part.queue).first->second;
    if (const auto late = columns.late_cluster_of(*part.jobs);
        late && late_clusters_.emplace(part.queue, late->digest).second)
      jobs += late->jobs_to_come();
    auto size = columns.size_of(*part.jobs);
    size.request.disk = 0;  // No entry's ad states its disk, and jobs differ in it most.
    by_size[size] += jobs;
  }
}

}  // namespace glidepath::demand
