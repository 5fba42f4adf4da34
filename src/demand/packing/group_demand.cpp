#include "demand/packing/group_demand.hpp"

#include <cmath>
#include <map>
#include <ranges>

namespace glidepath::demand::packing {

std::vector<std::uint32_t> add_needs(GroupDemand& demand, std::span<const Need> needs) {
  std::vector<std::uint32_t> joined_to;
  joined_to.reserve(needs.size());
  std::map<std::pair<const Prospects*, JobSize>, std::uint32_t> places;
  for (const auto& need : needs) {
    auto& joined = joined_to.emplace_back(GroupDemand::no_need);
    if (need.jobs() <= 0) continue;
    auto outline = need.size;
    outline.request.memory = std::ilogb(std::max(outline.request.memory - 1, 512.0));
    outline.request.disk = 0;
    const auto [place, is_new] = places.try_emplace({need.prospects, outline}, demand.needs.size());
    joined = place->second;
    if (is_new) {
      demand.needs.emplace_back(nullptr, need.prospects, need.size, need.counts, need.waiting, need.expected);
      continue;
    }
    // They fit the same pilots, so their mean size does too.
    auto& all = demand.needs[joined];
    for (const auto amount : {&Resources::memory, &Resources::disk})
      all.size.request.*amount +=
          (need.size.request.*amount - all.size.request.*amount) * need.jobs() / (all.jobs() + need.jobs());
    all.counts += need.counts;
    all.waiting += need.waiting;
    all.expected += need.expected;
  }
  return joined_to;
}

void add_claims(GroupDemand& demand, const JobKind& kind, std::uint32_t need, double in_free_slots,
                double after_running_jobs) {
  if (kind.counts.idle == 0) return;
  for (const auto& part : kind.parts) {
    if (part.curbed) continue;
    for_each_lot(*part.jobs, [&](std::uint32_t lot, Count idle) {
      if (part.lot.value_or(lot) != lot) return;
      const auto share = static_cast<double>(idle) / static_cast<double>(kind.counts.idle);
      demand.claims.emplace_back(part.queue, part.jobs, lot, need,
                                 share * static_cast<double>(kind.waiting()), share * in_free_slots,
                                 share * after_running_jobs);
    });
  }
}

void add_foreseen(GroupDemand& demand, const JobKind& like, const GroupDemand::Foreseen& all) {
  const auto jobs_of = [](const JobKind::Part& part) {
    return static_cast<double>(part.jobs->counts.idle + part.jobs->counts.running);
  };
  const auto jobs = std::ranges::fold_left(like.parts | std::views::transform(jobs_of), 0.0, std::plus{});
  for (const auto& part : like.parts)
    demand.foreseen.emplace_back(part.jobs, all.need,
                                 all.without_a_slot * jobs_of(part) / std::max(jobs, 1.0), all.can_be_served);
}

}  // namespace glidepath::demand::packing
