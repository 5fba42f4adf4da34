#include "planner/snapshots.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "config/load.hpp"

namespace glidepath::testing {
namespace {

std::string slot_name(const GridPilot& pilot, Count part) {
  return fmt::format(FMT_COMPILE("{}@p{}@n"), part, pilot.id);
}

EntryPtr entry_of(const GridEntry& entry, std::size_t number) {
  Ad ad{{"Number", static_cast<Count>(number)},
        {"GLIDEIN_CPUS", std::to_string(entry.advertised.cpus)},
        {"GLIDEIN_Resource_Slots", fmt::format("GPUs,{},type=main", entry.advertised.gpus)},
        {"GLIDEIN_Max_Walltime", 60 * entry.walltime},
        {"GlideinConfigDefaultPerFrontendMaxIdle", entry.max_idle},
        {"GlideinConfigDefaultPerFrontendMaxGlideins", entry.max_pilots}};
  if (entry.advertised.memory > 0) ad.set("GLIDEIN_MaxMemMBs", entry.advertised.memory);
  return std::make_shared<Entry>(EntryId{entry.collector, fmt::format("e{:04}@g@f", number)}, std::move(ad));
}

Ad job_of(const GridJobs& jobs, std::size_t number) {
  return {{"RequestCpus", jobs.size.cpus},
          {"RequestMemory", jobs.size.memory},
          {"RequestGPUs", jobs.size.gpus},
          {"Lifetime", 60 * jobs.lifetime},
          {"Matches", jobs.matches},
          {"RequestDisk", Count{0}},
          {"Team", static_cast<Count>(jobs.group)},
          {"AutoClusterId", static_cast<Count>(number)}};
}

/// Each kind needs a feature of its own, which a pilot has if it takes that kind.
RawAdPtr written_job_of(const GridJobs& jobs, std::size_t number) {
  return std::make_shared<RawAd>(
      std::vector<RawAttribute>{{"Requirements", fmt::format("TARGET.Has{}", number)},
                                {"Lifetime", std::to_string(60 * jobs.lifetime)}});
}

RawAdPtr slot_ad_of(const GridPilot& pilot, std::size_t kinds) {
  std::vector<RawAttribute> ad{{"Requirements", "GLIDEIN_ToDie - time() >= TARGET.Lifetime"},
                               {"GLIDEIN_ToDie", std::to_string(time_at(pilot.dies_at))}};
  for (std::size_t kind = 0; kind < kinds; ++kind) {
    const bool takes = (pilot.takes >> std::min<std::size_t>(kind, 63) & 1) != 0;
    ad.emplace_back(fmt::format("Has{}", kind), takes ? "true" : "false");
  }
  return std::make_shared<RawAd>(std::move(ad));
}

double real(Count count) { return static_cast<double>(count); }

}  // namespace

config::ConfigPtr grid_config(const std::string& settings) {
  const auto loaded = config::load("/etc/glidepath.yaml", R"(name: vo
pool: {collectors: cm, schedds: s, token_dir: tokens, pilot_signing_key: KEY}
credentials: {type: scitoken, file: token, trust_domain: grid, security_class: frontend}
stage: {url: "http://frontend/stage"}
match: substr(job.Matches, entry.Number, 1) == "1"
start: GLIDEIN_ToDie - time() >= TARGET.Lifetime
)" + settings);
  if (!loaded.config) throw std::invalid_argument(loaded.errors.front());
  return loaded.config;
}

GridSnapshots::GridSnapshots(config::ConfigPtr config, const GridView& view) : config_(std::move(config)) {
  for (const auto& entry : view.entries) entries_.push_back(entry_of(entry, entries_.size()));
  auto attributes = config_->job_attributes();
  attributes.insert("RequestCpus");
  kinds_.attributes.assign(attributes.begin(), attributes.end());
  kinds_.read_by_start = {"Lifetime"};
  kinds_.waits = config_->tier_waits();
  for (const auto& jobs : view.jobs) {
    const auto job = job_of(jobs, kinds_.shapes.size());
    auto& shape = kinds_.shapes.emplace_back();
    for (const auto& name : attributes) shape.cells.push_back(job[name].literal());
    shape.ads.push_back({written_job_of(jobs, kinds_.shapes.size() - 1)});
  }
}

PoolPtr GridSnapshots::pool_of(const GridView& view) {
  const auto pool = std::make_shared<Pool>();
  std::vector<const Origin*> origins;
  for (const auto& group : config_->groups) {
    for (const auto& entry : entries_)
      origins.push_back(&*pool->origins.emplace(group.client_name, entry->id.name, "", "").first);
  }
  pool->schedds["s"] = {};
  pool->last_heard_at = time_at(view.minute);
  decltype(joined_) joined;
  pool->slots.reserve(8 * view.pilots.size());
  for (const auto& pilot : view.pilots) {
    const auto* const origin = origins.at(pilot.group * entries_.size() + pilot.entry);
    auto known = joined_.extract(pilot.id);
    const auto& [started_at, ad] =
        known ? joined.insert(std::move(known)).position->second
              : joined[pilot.id] = {time_at(view.minute), slot_ad_of(pilot, view.jobs.size())};
    SlotDetail detail{.gpus = real(pilot.free.gpus),
                      .total_memory = real(pilot.total.memory),
                      .total_gpus = real(pilot.total.gpus),
                      .started_at = started_at,
                      .retires_at = time_at(pilot.retires_at),
                      .dies_at = time_at(pilot.dies_at),
                      .heard_at = time_at(view.minute - pilot.silent_for),
                      .ad = ad};
    pool->slots.emplace_back(slot_name(pilot, 0),
                             Slot{.origin = origin,
                                  .use = Slot::Use::unclaimed,
                                  .partitionable = true,
                                  .total_slots = 1 + pilot.jobs,
                                  .cpus = real(pilot.free.cpus),
                                  .total_cpus = real(pilot.total.cpus),
                                  .memory = real(pilot.free.memory),
                                  .detail = std::make_shared<SlotDetail>(std::move(detail))});
    for (Count job = 1; job <= pilot.jobs; ++job) {
      const auto cpus = real(pilot.total.cpus - pilot.free.cpus) / real(pilot.jobs);
      pool->slots.emplace_back(slot_name(pilot, job),
                               Slot{.origin = origin, .use = Slot::Use::busy, .dynamic = true, .cpus = cpus});
    }
  }
  joined_ = std::move(joined);
  return pool;
}

QueuePtr GridSnapshots::queue_of(const GridView& view) const {
  const auto queue = std::make_shared<Queue>(kinds_);
  queue->read_at = time_at(view.minute);
  for (auto&& [shape, jobs] : std::views::zip(queue->shapes, view.jobs)) {
    shape.counts = {.idle = jobs.idle, .idle_10m = jobs.idle_10m, .running = jobs.running};
    shape.idle_for_waits = jobs.idle_for_waits;
    shape.ads.front().idle = jobs.idle;
    if (jobs.idle == 0) shape.ads.clear();  // The service reads only the ads of idle jobs.
  }

  // The view does not say which job runs where. Classic only counts the pilots that run any, so a guess does.
  if (config_->groups.front().sizing.policy == config::Policy::classic) {
    for (const auto& pilot : view.pilots) {
      const auto kind = std::ranges::find_if(view.jobs, [&](const GridJobs& jobs) {
        return jobs.running > 0 && jobs.group == pilot.group && jobs.matches.at(pilot.entry) == '1';
      });
      if (pilot.jobs > 0 && kind != view.jobs.end())
        queue->shapes[static_cast<std::size_t>(kind - view.jobs.begin())].running_on.push_back(
            slot_name(pilot, 1));
    }
  }
  std::erase_if(queue->shapes,
                [](const JobShape& shape) { return shape.counts.idle + shape.counts.running == 0; });
  return queue;
}

}  // namespace glidepath::testing
