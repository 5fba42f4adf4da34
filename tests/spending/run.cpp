#include "spending/run.hpp"

#include <ranges>

#include "spending/frontend.hpp"

namespace glidepath::testing::spending {
namespace {

constexpr Count first_of_february = 16 * day + 16 * hour;

void charge_minute(const Story& story, const std::vector<Factories::Entry>& entries, Count now,
                   Outcome& outcome) {
  using enum Factories::Pilot::State;
  auto& bill = outcome.bills[story.paid.monthly && now >= first_of_february ? 1 : 0];
  Count paid_cores = 0;
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    const auto cpus = story.world.sites[entry].entry.advertised.cpus;
    for (const auto& client : entries[entry].clients) {
      const auto pilots = client.in(running);
      bill += static_cast<double>(pilots) * story.price_at(entry) / hour;
      (story.is_paid(entry) ? outcome.paid_core_minutes : outcome.free_core_minutes) += pilots * cpus;
      if (story.is_paid(entry)) paid_cores += (pilots + client.in(queued)) * cpus;
    }
  }
  outcome.most_paid_cores = std::max(outcome.most_paid_cores, paid_cores);
}

/// For each client: queued+running pilots, [as advertised], and <idle/max asked>.
std::string trace_of(const std::vector<Factories::Entry>& entries, const GridView& view,
                     const Troubles& troubles) {
  using enum Factories::Pilot::State;
  std::string line = "idle";
  for (const auto& jobs : view.jobs) line += fmt::format(" {}", jobs.idle);
  for (const auto& entry : entries) {
    line += " |";
    for (const auto& client : entry.clients) {
      line += fmt::format(" {}+{}", client.in(queued), client.in(running));
      if (client.counts) line += fmt::format("[{}+{}]", client.counts->idle, client.counts->running);
      if (client.request) line += fmt::format("<{}/{}>", client.request->idle, client.request->max);
    }
  }
  for (const auto& spell : troubles.all()) line += fmt::format(" {}:{}", spell.kind, spell.at);
  return line;
}

}  // namespace

Outcome run(const Story& story, bool traced) {
  auto chance = story.world.chance;
  grid::Tally tally;
  grid::JobPool pool(story.world, chance, tally);
  Factories factories(story, chance.fork());
  GridView view;
  view.jobs = story.world.kinds;
  for (const auto& site : story.world.sites) view.entries.push_back(site.entry);
  Frontend frontend(story, view, factories, chance.fork());
  view.waits = frontend.waits();

  Outcome outcome;
  std::string last_trace;
  for (; view.minute < story.minutes; ++view.minute) {
    const Troubles troubles(story, view.minute);
    factories.advance_to(view.minute, troubles, pool);
    pool.work();
    charge_minute(story, factories.entries(), view.minute, outcome);
    pool.show(view);
    frontend.live(view, troubles, outcome.bills.rbegin()->second);
    if (!traced) continue;
    if (auto line = trace_of(factories.entries(), view, troubles); line != last_trace) {
      fmt::println("{} bill {:.1f} {}", view.minute, outcome.bills.rbegin()->second, line);
      last_trace = std::move(line);
    }
  }
  pool.close();
  outcome.job_waits = pool.waits();
  outcome.paid_delays = factories.paid_delays();
  return outcome;
}

}  // namespace glidepath::testing::spending
