#include "demand/packing/forecast.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <ranges>

#include "demand/packing/learned.hpp"

namespace glidepath::demand::packing {
namespace {

// In minutes: how far ahead each rate is counted on, and over how long both are averaged.
constexpr double arrivals_ahead = 15;
constexpr double endings_ahead = 25;
constexpr double averaged_over = 60;

/// Room for more arrivals than usual: so many minutes' worth, but growing only with the root of a high rate,
/// as chance does. A reserve in proportion would stand idle in a large pool.
constexpr double reserve_in_minutes = 20;
constexpr double reserve_per_root_of_rate = 30;

/// One large submission is no stream. A cycle's arrivals count up to this, plus five times the rate so far.
constexpr double largest_batch = 50;

/// Nor is one large removal, which looks like endings. Those may also be this share of the running jobs a
/// minute.
constexpr double fastest_turnover = 0.1;

constexpr double negligible_rate = 0.005;
constexpr std::size_t most_streams = 200;

/// Kinds of about one size that match alike. A job may change its kind as it runs, but seldom its stream.
struct Stream {
  std::vector<std::size_t> kinds;
  Count jobs = 0;
};

/// The shape, the order of magnitude of the memory, and the GPUs.
using StreamId = std::tuple<ShapeId, int, Count>;

StreamId stream_of(const JobKind& kind) {
  const auto& request = kind.size.request;
  return {kind.shape, std::ilogb(std::max(request.memory - 1, 512.0)), static_cast<Count>(request.gpus)};
}

/// Jobs a minute. They come from the change in a stream's length, which is all that a queue tells.
struct Rates {
  double arrivals = 0;
  double endings = 0;
};

Rates learn_rates(const std::string& stream, Count jobs, Count running, Seconds elapsed,
                  const PolicyMemory& before, PolicyMemory& after) {
  const auto rate = [&](const char* name) {
    return std::clamp(recall(before, stream + name).value_or(0), 0.0, 1e6);
  };
  Rates rates{rate("/arrivals"), rate("/endings")};
  if (const auto earlier = recall(before, stream + "/jobs"); earlier && elapsed > Seconds{0}) {
    const auto minutes = static_cast<double>(elapsed.count()) / 60;
    const auto change = std::clamp(static_cast<double>(jobs) - *earlier, -1e9, 1e9);
    const auto arrived = std::clamp(change, 0.0, largest_batch + 5 * rates.arrivals * minutes);
    const auto ended = std::clamp(
        -change, 0.0,
        largest_batch + (5 * rates.endings + fastest_turnover * static_cast<double>(running)) * minutes);
    rates.arrivals += (arrived - rates.arrivals * minutes) / std::max(averaged_over, minutes);
    rates.endings += (ended - rates.endings * minutes) / std::max(averaged_over, minutes);
  }
  if (jobs == 0 && rates.arrivals < negligible_rate) return rates;
  after[stream + "/jobs"] = static_cast<double>(jobs);
  remember(after, stream + "/arrivals", rates.arrivals);
  remember(after, stream + "/endings", rates.endings);
  return rates;
}

/// The longest ones, with those that have just run dry.
std::map<std::string, Stream> streams_of(std::span<const JobKind> kinds, const PolicyMemory& before) {
  boost::unordered_flat_map<StreamId, Count> lengths;
  for (const auto& kind : kinds) lengths[stream_of(kind)] += kind.waiting() + kind.counts.running;
  std::vector<std::pair<StreamId, Count>> longest(std::min(lengths.size(), most_streams));
  const auto rank = [](const auto& each) { return std::pair(-each.second, each.first); };
  std::ranges::partial_sort_copy(lengths, longest, {}, rank, rank);

  std::map<std::string, Stream> streams;
  boost::unordered_flat_map<StreamId, Stream*> by_id;
  for (const auto& [id, jobs] : longest) {
    const auto [shape, memory, gpus] = id;
    by_id[id] = &(streams[fmt::format("{:x}.{}.{}", shape, memory, gpus)] = {{}, jobs});
  }
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (const auto found = by_id.find(stream_of(kinds[i])); found != by_id.end())
      found->second->kinds.push_back(i);
  }
  for (const auto& name : before | std::views::keys) {
    if (streams.size() < most_streams && name.ends_with("/jobs")) streams[name.substr(0, name.find('/'))];
  }
  return streams;
}

}  // namespace

std::vector<double> jobs_needing_room(std::span<const JobKind> kinds, double staying, Seconds elapsed,
                                      const PolicyMemory& before, PolicyMemory& after) {
  std::vector<double> needs;
  for (const auto& kind : kinds) needs.push_back(static_cast<double>(kind.waiting()));

  for (auto& [name, stream] : streams_of(kinds, before)) {
    Count running = 0;
    for (const auto i : stream.kinds) running += kinds[i].counts.running;
    const auto rates = learn_rates(name, stream.jobs, running, elapsed, before, after);
    const auto reserve =
        std::min(reserve_in_minutes * rates.arrivals, reserve_per_root_of_rate * std::sqrt(rates.arrivals));
    auto change = arrivals_ahead * rates.arrivals + reserve - endings_ahead * rates.endings * staying;
    // Jobs to come are taken to be like the most common ones.
    std::ranges::stable_sort(stream.kinds, std::greater{},
                             [&](std::size_t i) { return kinds[i].waiting() + kinds[i].counts.running; });
    // Jobs that were removed look like jobs that ended, but only a running one can leave room.
    change = std::max(change, -static_cast<double>(running));
    for (const auto i : stream.kinds) {
      const auto least = kinds[i].counts.idle_10m > 0 ? 1.0 : 0.0;
      const auto need = std::max(needs[i] + change, least);
      change = std::min(change - (need - needs[i]), 0.0);
      needs[i] = need;
    }
  }
  return needs;
}

}  // namespace glidepath::demand::packing
