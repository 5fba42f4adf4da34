#include "demand/packing/forecast.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <ranges>

namespace glidepath::demand::packing {
namespace {

// In minutes: how far ahead each rate is counted on, and over how long both are averaged.
constexpr double arrivals_ahead = 15;
constexpr double endings_ahead = 25;
constexpr double averaged_over = 60;

/// Spare room for a burst of arrivals, in minutes of the usual rate. At a high rate it grows only with the
/// square root, as random variation does. A reserve in proportion to the rate would stand idle in a large
/// pool.
constexpr double reserve_in_minutes = 20;
constexpr double reserve_per_root_of_rate = 30;

/// One large condor_submit must not pass for a steady rate. So a cycle counts at most this many arrivals,
/// plus five times what the rate so far would bring.
constexpr double largest_batch = 50;

/// One large condor_rm looks like jobs that end, and is capped likewise. The cap also allows for this share
/// of the running jobs to end each minute.
constexpr double fastest_turnover = 0.1;

constexpr double negligible_rate = 0.005;
constexpr std::size_t most_streams = 200;

/// The kinds of job in one stream. A job may change its kind as it runs, but seldom its stream.
struct StreamKinds {
  std::vector<std::size_t> kinds;
  Count jobs = 0;
};

JobStreamId stream_of(const JobKind& kind) {
  const auto& request = kind.size.request;
  return {kind.shape, std::ilogb(std::max(request.memory - 1, 512.0)), static_cast<Count>(request.gpus)};
}

/// A queue does not show arrivals and endings, so the rates come from the change in the stream's length.
JobStream with_new_length(JobStream stream, Count jobs, Count running, Seconds elapsed) {
  const auto minutes = static_cast<double>(elapsed.count()) / 60;
  const auto change = std::clamp(static_cast<double>(jobs - stream.jobs), -1e9, 1e9);
  const auto arrivals = std::min(stream.arrivals, 1e6);
  const auto endings = std::min(stream.endings, 1e6);
  if (elapsed <= Seconds{0}) return {jobs, arrivals, endings};
  const auto arrived = std::clamp(change, 0.0, largest_batch + 5 * arrivals * minutes);
  const auto ended =
      std::clamp(-change, 0.0,
                 largest_batch + (5 * endings + fastest_turnover * static_cast<double>(running)) * minutes);
  return {jobs, arrivals + (arrived - arrivals * minutes) / std::max(averaged_over, minutes),
          endings + (ended - endings * minutes) / std::max(averaged_over, minutes)};
}

/// The longest streams, and then those that have just become empty.
std::map<JobStreamId, StreamKinds> streams_of(std::span<const JobKind> kinds, const LearnedOfGroup& before) {
  boost::unordered_flat_map<JobStreamId, Count> lengths;
  for (const auto& kind : kinds) lengths[stream_of(kind)] += kind.waiting() + kind.counts.running;
  std::vector<std::pair<JobStreamId, Count>> longest(std::min(lengths.size(), most_streams));
  const auto rank = [](const auto& each) { return std::pair(-each.second, each.first); };
  std::ranges::partial_sort_copy(lengths, longest, {}, rank, rank);

  std::map<JobStreamId, StreamKinds> streams;
  for (const auto& [id, jobs] : longest) streams[id].jobs = jobs;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (const auto found = streams.find(stream_of(kinds[i])); found != streams.end())
      found->second.kinds.push_back(i);
  }
  for (const auto& id : before.streams | std::views::keys) {
    if (streams.size() < most_streams) streams.try_emplace(id);
  }
  return streams;
}

}  // namespace

std::vector<double> jobs_needing_room(std::span<const JobKind> kinds, double staying, Seconds elapsed,
                                      const LearnedOfGroup& before, LearnedOfGroup& after) {
  std::vector<double> needs;
  for (const auto& kind : kinds) needs.push_back(static_cast<double>(kind.waiting()));

  for (auto& [id, stream] : streams_of(kinds, before)) {
    Count running = 0;
    for (const auto i : stream.kinds) running += kinds[i].counts.running;
    const auto earlier = before.streams.find(id);
    const auto rates = earlier == before.streams.end()
                           ? JobStream{stream.jobs}
                           : with_new_length(earlier->second, stream.jobs, running, elapsed);
    if (rates.jobs > 0 || rates.arrivals >= negligible_rate) after.streams[id] = rates;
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
