#include "demand/packing/forecast.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <ranges>

namespace glidepath::demand::packing {
namespace {

// In minutes: how far ahead each rate is counted on, and over how long both are averaged.
constexpr double arrivals_ahead = 15;
constexpr double endings_ahead = 30;
constexpr double averaged_over = 60;

/// Spare room for a burst of arrivals, in minutes of the usual rate. At a high rate it grows only with the
/// square root, as random variation does. A reserve in proportion to the rate would stand idle in a large
/// pool.
constexpr double reserve_in_minutes = 20;
constexpr double reserve_per_root_of_rate = 34;

/// One large condor_submit must not pass for a steady rate. So a cycle counts at most this many arrivals,
/// plus five times what the rate so far would bring.
constexpr double largest_batch = 50;

/// One large condor_rm looks like jobs that end, and is capped likewise. The cap also allows for this share
/// of the running jobs to end each minute.
constexpr double fastest_turnover = 0.1;

constexpr double negligible_rate = 0.005;
constexpr std::size_t most_streams = 200;

constexpr std::size_t most_usual_ads = 8;

/// A rate is slow to fall, so the jobs expected are at most this share of those that wait or run now, and two
/// more.
constexpr double most_growth = 0.5;
constexpr double growth_of_few_jobs = 2;

/// A job may change its kind as it runs, but seldom its stream.
JobStreamId stream_of(const JobKind& kind) {
  const auto& request = kind.size.request;
  return {kind.shape, std::ilogb(std::max(request.memory - 1, 512.0)), static_cast<Count>(request.gpus)};
}

/// A queue does not show arrivals and endings, so the rates come from the change in the stream's length.
JobStream with_new_length(const JobStream& stream, Count jobs, Count running, Seconds elapsed) {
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

/// The ads whose idle jobs have grown most of late.
std::vector<Arrivals> usual_ads(std::span<const Arrivals> before, std::span<const std::size_t> in_stream,
                                std::span<const JobKind> kinds, Seconds elapsed) {
  std::map<std::uint64_t, Arrivals> by_ad;
  for (const auto i : in_stream) {
    if (kinds[i].ad)
      by_ad.try_emplace(kinds[i].ad->hash(), kinds[i].ad).first->second.idle += kinds[i].counts.idle;
  }
  for (auto& each : by_ad | std::views::values) each.weight = static_cast<double>(each.idle);
  const auto kept = std::exp(-static_cast<double>(elapsed.count()) / 60 / averaged_over);
  for (const auto& earlier : before) {
    if (!earlier.ad) continue;
    auto& now = by_ad.try_emplace(earlier.ad->hash(), earlier.ad).first->second;
    now.weight = kept * earlier.weight + static_cast<double>(std::max<Count>(now.idle - earlier.idle, 0));
  }
  auto usual = std::ranges::to<std::vector>(by_ad | std::views::values);
  std::ranges::stable_sort(usual, std::greater{}, &Arrivals::weight);
  usual.resize(std::min(usual.size(), most_usual_ads));
  while (!usual.empty() && usual.back().weight <= negligible_rate * usual.front().weight) usual.pop_back();
  return usual;
}

}  // namespace

Forecast::Forecast(std::vector<JobKind>& kinds, Seconds elapsed, const LearnedOfGroup& before,
                   LearnedOfGroup& after)
    : streams_(streams_of(kinds, before)) {
  for (auto& [id, stream] : streams_) {
    const auto found = before.streams.find(id);
    const auto& earlier = found != before.streams.end() ? found->second : JobStream{stream.jobs};
    auto rates = with_new_length(earlier, stream.jobs, stream.running, elapsed);
    rates.usual = usual_ads(earlier.usual, stream.kinds, kinds, elapsed);
    stream.arrivals = rates.arrivals;
    stream.endings = rates.endings;
    if (!stream.kinds.empty()) share_out_arrivals(stream, rates.usual, kinds);
    if (rates.jobs > 0 || rates.arrivals >= negligible_rate) after.streams[id] = std::move(rates);
  }
}

/// The longest streams, and then those that have just become empty.
std::map<JobStreamId, Forecast::Stream> Forecast::streams_of(std::span<const JobKind> kinds,
                                                             const LearnedOfGroup& before) {
  const auto length = [&](std::size_t i) { return kinds[i].waiting() + kinds[i].counts.running; };
  boost::unordered_flat_map<JobStreamId, Count> lengths;
  for (std::size_t i = 0; i < kinds.size(); ++i) lengths[stream_of(kinds[i])] += length(i);
  std::vector<std::pair<JobStreamId, Count>> longest(std::min(lengths.size(), most_streams));
  const auto rank = [](const auto& each) { return std::pair(-each.second, each.first); };
  std::ranges::partial_sort_copy(lengths, longest, {}, rank, rank);

  std::map<JobStreamId, Stream> streams;
  for (const auto& [id, jobs] : longest) streams[id].jobs = jobs;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    const auto found = streams.find(stream_of(kinds[i]));
    if (found == streams.end()) continue;
    found->second.kinds.push_back(i);
    found->second.running += kinds[i].counts.running;
  }
  for (auto& stream : streams | std::views::values)
    std::ranges::stable_sort(stream.kinds, std::greater{}, length);
  for (const auto& id : before.streams | std::views::keys) {
    if (streams.size() < most_streams) streams.try_emplace(id);
  }
  return streams;
}

/// Jobs to come are taken to be like the most common ones, with the ads that have lately come.
void Forecast::share_out_arrivals(Stream& stream, std::span<const Arrivals> usual,
                                  std::vector<JobKind>& kinds) {
  const auto weights =
      std::ranges::fold_left(usual | std::views::transform(&Arrivals::weight), 0.0, std::plus{});
  if (usual.empty()) stream.to_come.emplace_back(stream.kinds.front(), 1);
  for (const auto& each : usual) {
    const auto found =
        std::ranges::find_if(stream.kinds, [&](auto i) { return kinds[i].ad && *kinds[i].ad == *each.ad; });
    stream.to_come.emplace_back(found != stream.kinds.end() ? *found : kinds.size(), each.weight / weights);
    if (found != stream.kinds.end()) continue;
    const auto& common = kinds[stream.kinds.front()];
    kinds.push_back({.id = common.id ^ each.ad->hash(),
                     .shape = common.shape,
                     .entries = common.entries,
                     .with_down = common.with_down,
                     .size = common.size,
                     .written = {each.ad.get(), common.written.read_by_start, true},
                     .ad = each.ad,
                     .for_slot_match = common.for_slot_match,
                     .like = stream.kinds.front(),
                     .counts = {},
                     .parts = {}});
  }
}

void Forecast::apply_to(std::span<Need> needs, double staying,
                        const std::function<double(const Need&)>& usable) const {
  for (const auto& stream : streams_ | std::views::values) {
    const auto reserve =
        std::min(reserve_in_minutes * stream.arrivals, reserve_per_root_of_rate * std::sqrt(stream.arrivals));
    // Jobs that were removed look like jobs that ended, but only a running one can leave room.
    const auto change =
        std::clamp(arrivals_ahead * stream.arrivals + reserve - endings_ahead * stream.endings * staying,
                   -static_cast<double>(stream.running),
                   most_growth * static_cast<double>(stream.jobs) + growth_of_few_jobs);
    if (change > 0) {
      for (const auto& [i, share] : stream.to_come) needs[i].expected += change * share;
      continue;
    }
    auto places = -change;
    for (const auto i : stream.kinds) {
      auto& need = needs[i];
      const auto spared = need.waiting - (need.counts.idle_10m > 0 ? 1 : 0);
      if (places <= 0 || spared <= 0) continue;
      const auto taken = std::min({spared, places, -change * usable(need)});
      need.waiting -= taken;
      places -= taken;
    }
  }
}

}  // namespace glidepath::demand::packing
