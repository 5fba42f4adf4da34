#include "spending/factories.hpp"

#include <ranges>

namespace glidepath::testing::spending {
namespace {

using PilotState = Factories::Pilot::State;

// A GlideinWMS Factory's defaults.
constexpr Count advertise_delay = 5;
constexpr Count removals_in_a_cycle = 5;
constexpr Count most_held = 50;
constexpr Count longest_in_the_queue = 7 * day;

/// The oldest go. One that has started unknown to the Factory is spared, which costs more.
bool remove_some(Factories::Client& client, PilotState state, Count count) {
  auto left = std::min(count, removals_in_a_cycle);
  return std::erase_if(client.pilots, [&](const auto& pilot) { return pilot.state == state && left-- > 0; }) >
         0;
}

}  // namespace

Factories::Factories(const Story& story, Chance chance) : story_(story), chance_(chance) {
  for (const auto& site : story.world.sites)
    entries_.emplace_back(site.entry.collector == collector_name(0) ? 0 : 1,
                          std::vector<Client>(story.groups));
}

void Factories::advance_to(Count now, const Troubles& troubles, grid::JobPool& pool) {
  using enum Spell::Kind;
  now_ = now;
  for (const auto& ended : pool.advance_to(now)) {
    auto& pilots = entries_[ended.entry].clients[ended.group].pilots;
    std::ranges::find(pilots, ended.id, &Pilot::id)->state = PilotState::ended;
  }
  for (std::size_t number = 0; number < entries_.size(); ++number) {
    auto& entry = entries_[number];
    work_site(number, troubles, pool);
    const bool has_collector = !troubles.has(collector_down, entry.factory);
    expire_ads(entry, !has_collector);
    if (has_collector && !troubles.has(factory_down, entry.factory))
      serve(number, troubles.has(downtime, number));
  }
}

void Factories::work_site(std::size_t entry, const Troubles& troubles, grid::JobPool& pool) {
  using enum Spell::Kind;
  const auto& site = story_.world.sites[entry];
  auto& clients = entries_[entry].clients;
  auto room = site.cores / site.entry.advertised.cpus;
  for (const auto& client : clients) room -= client.in(PilotState::running);
  if (troubles.has(standstill, entry) || troubles.has(downtime, entry)) room = 0;
  if (troubles.has(preemption, entry)) pool.evict_all(entry);

  std::vector<std::pair<Pilot*, std::size_t>> ready;
  for (std::size_t group = 0; group < clients.size(); ++group) {
    for (auto& pilot : clients[group].pilots) {
      if (pilot.state != PilotState::queued) continue;
      if (now_ >= pilot.submitted_at + longest_in_the_queue) {
        pilot.state = PilotState::ended;
      } else if (troubles.has(refusal, entry)) {
        pilot.state = PilotState::held;
      } else if (room > 0 && now_ >= pilot.ready_at) {
        ready.emplace_back(&pilot, group);
      }
    }
  }
  std::ranges::stable_sort(ready, {}, [](const auto& each) { return each.first->submitted_at; });
  for (const auto& [pilot, group] : ready | std::views::take(std::max<Count>(room, 0))) {
    pilot->state = PilotState::running;
    pilot->id = pool.start_pilot(entry, group);
    if (story_.is_paid(entry)) paid_delays_.push_back(now_ - pilot->submitted_at);
  }

  if (now_ % story_.poll_interval != 0) return;
  for (auto& client : clients) {
    std::erase_if(client.pilots, [](const Pilot& pilot) { return pilot.state == PilotState::ended; });
    for (auto& pilot : client.pilots) pilot.known = pilot.state;
  }
}

void Factories::expire_ads(Entry& entry, bool all) const {
  if (all) entry.expires_at = now_;
  for (auto& client : entry.clients) {
    if (client.request && (all || now_ >= client.request->expires_at)) client.request.reset();
    if (client.counts && (all || now_ >= client.counts->expires_at)) client.counts.reset();
  }
}

/// It counts before it acts, and advertises in every fifth cycle or if it has acted. The ad of a client that
/// has no request stays as it was.
void Factories::serve(std::size_t number, bool in_downtime) {
  auto& entry = entries_[number];
  std::vector<CountsAd> counts;
  bool advertises = now_ % advertise_delay == 0;
  for (auto& client : entry.clients) {
    counts.emplace_back(client.known_in(PilotState::queued), client.known_in(PilotState::running),
                        client.known_in(PilotState::held));
    const bool acted = client.request && !in_downtime && act_for(client, number);
    if (!acted) remove_some(client, PilotState::held, counts.back().held);
    advertises |= acted;
  }
  if (!advertises) return;
  entry.expires_at = now_ + chance_.between(15, 30);
  entry.heard_at = now_;
  entry.in_downtime = in_downtime;
  for (auto&& [client, ad] : std::views::zip(entry.clients, counts)) {
    if (client.request) {
      client.counts = {ad.idle, ad.running,      ad.held, client.request->idle, client.request->max,
                       now_,    entry.expires_at};
    }
  }
}

bool Factories::act_for(Client& client, std::size_t entry) {
  const auto& site = story_.world.sites[entry];
  const auto& request = client.request.value();
  if (client.known_in(PilotState::held) >= most_held) return false;
  const auto queued = client.known_in(PilotState::queued);
  const auto lacking =
      std::min({std::min(request.idle, site.entry.max_idle) - queued,
                request.max - queued - client.known_in(PilotState::running), site.submit_rate});
  for (Count added = 0; added < lacking; ++added)
    client.pilots.emplace_back(now_, now_ + chance_.around(site.queue_delay, 0.5));
  if (lacking > 0) return true;
  if (!request.removal_margin || now_ >= request.lease_ends) return false;

  // The excess is counted over all groups, since they share a security class.
  auto excess = -request.idle - *request.removal_margin;
  for (const auto& each : entries_[entry].clients) excess += each.known_in(PilotState::queued);
  return remove_some(client, PilotState::queued, excess);
}

}  // namespace glidepath::testing::spending
