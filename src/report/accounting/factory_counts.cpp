#include "report/accounting/factory_counts.hpp"

#include <algorithm>

#include "demand/free_slots.hpp"
#include "report/pool_use.hpp"

namespace glidepath::accounting {
namespace {

/// A Factory advertises at least once in five of its cycles, which take a minute by default.
constexpr std::chrono::minutes longest_factory_silence{30};

}  // namespace

void FactoryCounts::Followed::follow(const ClientStatus& client, Now now) {
  const auto before = std::exchange(count, client.pilots->running);
  if (count < before) falls[now.unix_time] += before - count;
  std::erase_if(falls, [&](const auto& fall) {
    return std::abs(now.unix_time - fall.first) > demand::longest_silence;
  });
  if (std::exchange(heard_at, client.heard_at) != client.heard_at || heard_at == 0) renewed = now.instant;
}

void FactoryCounts::Followed::add_to(RunningPilots::AtPlace& place) const {
  place.count += count;
  for (const auto& [time, pilots] : falls) {
    place.ended += pilots;
    place.fell_at = std::max(place.fell_at, time);
  }
}

RunningPilots FactoryCounts::advance(const cycle::CycleInput& input) {
  const auto& config = *input.setup.config;
  auto earlier = std::exchange(followed_, {});
  RunningPilots running{.places = {}, .is_whole = input.snapshot.factories.size() >= config.factories.size()};
  for (const auto& [collector, ads] : input.snapshot.factories) {
    running.is_whole &= !ads->entries.empty();  // Its collector answers also when the Factory is gone.
    for (const auto& [names, client] : ads->clients) {
      const auto group = report::group_of_client(names.first, config);
      running.is_whole &= !client.unreadable;
      if (!group || !client.pilots) continue;
      const GroupEntry where{*group, {collector, names.second}};
      auto before = earlier.extract(where);
      if (client.pilots->running == 0 && !before) continue;

      auto followed = before ? std::move(before.mapped()) : Followed{};
      followed.follow(client, input.now);
      // A Factory counts only for a request that stands.
      if (client.published_requests > 0 && input.now.instant - followed.renewed <= longest_factory_silence) {
        followed.add_to(running.places[{*group, names.second}]);
      } else {
        running.is_whole &= followed.count == 0;
      }
      if (followed.count > 0 || !followed.falls.empty()) followed_.emplace(where, std::move(followed));
    }
  }
  // A count that vanishes has not fallen to 0. It is missed until it returns, or would have been too old.
  for (auto& [where, followed] : earlier) {
    if (followed.count == 0) continue;
    running.is_whole = false;
    if (input.now.instant - followed.renewed <= longest_factory_silence)
      followed_.emplace(where, std::move(followed));
  }
  return running;
}

}  // namespace glidepath::accounting
