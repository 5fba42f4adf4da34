#include "grid/run.hpp"

#include <ranges>

#include "grid/job_pool.hpp"
#include "grid/supply.hpp"
#include "planner/frontend.hpp"

namespace glidepath::testing::grid {

Tally run(const World& world, const std::string& policy, Count minutes) {
  Tally tally;
  auto chance = world.chance;
  JobPool pool(world, chance, tally);
  std::vector<Supply> supplies;
  GridView view;
  view.jobs = world.kinds;
  for (const auto& site : world.sites) {
    supplies.emplace_back(site, chance, tally);
    view.entries.push_back(site.entry);
  }
  GridFrontend frontend(view, policy);
  std::vector<Request> requests(supplies.size());

  for (; view.minute < minutes; ++view.minute) {
    for (const auto& pilot : pool.advance_to(view.minute)) supplies[pilot.entry].end_pilot();
    view.factory.clear();
    for (std::size_t entry = 0; entry < supplies.size(); ++entry) {
      for (auto left = supplies[entry].start_pilots(view.minute); left > 0; --left) pool.start_pilot(entry);
      supplies[entry].serve(requests[entry], view.minute);
      view.factory.emplace_back(supplies[entry].advertised()).entry = entry;
    }
    pool.work();
    pool.show(view);
    const auto decisions = frontend.cycle(view);
    for (auto&& [request, decision] : std::views::zip(requests, decisions.groups.front().entries)) {
      request = {decision.sent().idle, decision.sent().max};
      if (decision.removal_sent() >= Removal::idle) request.removal_margin = decision.margin;
    }
  }
  pool.close();
  return tally;
}

}  // namespace glidepath::testing::grid
