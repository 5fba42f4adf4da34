#pragma once

#include <stdexcept>

#include "condor/parse_factory.hpp"
#include "condor/parse_pool.hpp"
#include "condor/parse_queue.hpp"
#include "config/load.hpp"
#include "demand/plan.hpp"
#include "model/slot_ad.hpp"

/// Small pools for tests, built through the product's own readers.
namespace glidepath::testing {

using namespace std::string_literals;

/// Four lines, to which a test adds `groups` and whatever else it needs.
inline constexpr std::string_view config_head = R"(name: vo
pool: {collectors: cm, schedds: [s1, s2], token_dir: tokens, pilot_signing_key: KEY}
factories: {collector: f, identity: gfactory@f, my_identity: vo@f, token_dir: tokens}
stage: {url: "http://frontend/stage"}
)";

/// Most tests expect GlideinWMS's numbers, so the policy is `classic` unless the top level names one.
inline config::ConfigPtr config_from(std::string text) {
  if (!text.contains("\npolicy:")) text += "\npolicy: classic\n";
  const auto loaded = config::load("/etc/glidepath.yaml", text);
  if (!loaded.config) throw std::invalid_argument(loaded.errors.front());
  return loaded.config;
}

inline config::ConfigPtr config_with(const std::string& rest) {
  return config_from(std::string(config_head) + rest);
}

/// From `A = 1; B = "x"`. A later attribute replaces an earlier one.
inline Ad ad_from(const std::string& attributes) { return parse_ad('[' + attributes + ']').value(); }

template <class Use>
void as_row(const Ad& ad, const std::vector<std::string>& columns, Use use) {
  std::vector<std::string> texts;
  texts.reserve(columns.size());
  for (const auto& column : columns) texts.push_back(ad[column].literal());
  const std::vector<std::string_view> cells(texts.begin(), texts.end());
  use(Row(cells));
}

struct PoolFixture {
  std::map<std::string, std::vector<Ad>> jobs{{"s1", {}}, {"s2", {}}};
  std::vector<Ad> collector_ads;
  std::vector<Ad> entries;
  std::vector<Ad> client_status;
  std::vector<RawAdPtr> job_ads;             // By AutoClusterId, less `first_autocluster`.
  std::map<std::string, RawAdPtr> slot_ads;  // By name.
  static constexpr std::size_t first_autocluster = 1000;

  /// Jobs whose ad is read too, for matchmaking.
  void add_written_jobs(int count, const std::string& attributes) {
    const auto all = "RequestCpus = 1; RequestMemory = 1024; RequestDisk = 1024;" + attributes;
    add_jobs(count, fmt::format("AutoClusterId = {}; {}", first_autocluster + job_ads.size(), all));
    job_ads.push_back(std::make_shared<RawAd>(RawAd::parse('[' + all + ']').value()));
  }

  /// Likewise: partitionable slots of eight cores, which are full unless the attributes say otherwise.
  void add_pilots(int count, const std::string& entry, const std::string& attributes = "") {
    const auto all =
        "PartitionableSlot = true; TotalSlotCpus = 8; TotalSlotMemory = 16384; TotalSlotDisk = 1e8; Cpus = 0;"
        "Memory = 16384; Disk = 100000000; START = true; Requirements = START && (WithinResourceLimits);"
        "WithinResourceLimits = (MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus);" +
        attributes;
    for (; count > 0; --count) {
      add_slots(1, entry, all);
      const auto name = fmt::format("pilot_{}@node", slot_ads.size());
      collector_ads.back().set("Name", name);
      slot_ads[name] =
          std::make_shared<RawAd>(RawAd::parse(fmt::format(R"([Machine = "node"; {}])", all)).value());
    }
  }

  void add_jobs(int count, const std::string& attributes = "", const std::string& schedd = "s1") {
    jobs[schedd].insert(jobs[schedd].end(), static_cast<std::size_t>(count),
                        ad_from("ClusterId = 1; ProcId = 0; JobStatus = 1;" + attributes));
  }

  void add_slots(int count, const std::string& entry, const std::string& attributes = "") {
    auto ad = ad_from(fmt::format(R"(MyType = "Machine"; State = "Unclaimed"; Activity = "Idle"; Cpus = 1;
        GLIDECLIENT_Name = "vo.main"; GLIDEIN_Entry_Name = "{}"; GLIDEIN_Name = "g"; GLIDEIN_Factory = "f"; {})",
                                  entry, attributes));
    for (; count > 0; --count) {
      ad.set("Name", fmt::format("glidein_{}@node", collector_ads.size()));
      collector_ads.push_back(ad);
    }
  }

  void add_schedd_ad(const std::string& name, const std::string& attributes = "") {
    collector_ads.push_back(
        ad_from(fmt::format(R"(MyType = "Scheduler"; Name = "{}"; {})", name, attributes)));
  }

  void add_entry(const std::string& entry, const std::string& attributes = "") {
    entries.push_back(ad_from(fmt::format(R"(GlideinMyType = "glidefactory"; Name = "{0}@g@f"; Site = "{0}";
        AuthenticatedIdentity = "gfactory@f"; SupportedSignTypes = "sha1"; {1})",
                                          entry, attributes)));
  }

  void add_pilot_counts(const std::string& entry, int idle, int running) {
    client_status.push_back(
        ad_from(fmt::format(R"(GlideinMyType = "glidefactoryclient"; Name = "{}@g@f@vo.main";
        ReqClientName = "vo.main"; AuthenticatedIdentity = "gfactory@f";
        GlideinMonitorStatusIdle = {}; GlideinMonitorStatusRunning = {})",
                            entry, idle, running)));
  }

  [[nodiscard]] Snapshot snapshot(const config::Config& config) const {
    Snapshot snapshot;
    condor::PoolBuilder pool(config);
    for (const auto& ad : collector_ads) as_row(ad, pool.columns(), [&](const Row& row) { pool.add(row); });
    const auto read = std::move(pool).finish();
    std::vector<const RawAd*> whole_ads;
    for (auto& [name, slot] : read->slots) {
      if (!slot_ads.contains(name)) continue;
      auto detail = *slot.detail;
      whole_ads.push_back((detail.ad = slot_ads.at(name)).get());
      slot.detail = std::make_shared<SlotDetail>(std::move(detail));
    }
    snapshot.pool = read;
    for (const auto& [schedd, ads] : jobs) {
      condor::QueueBuilder queue(WantedOfJobs::by(config));
      for (const auto& ad : ads) as_row(ad, queue.columns(), [&](const Row& row) { queue.add(row); });
      snapshot.queues[schedd] =
          with_ads(std::move(queue).finish(), read_by_start(config, schedd, read_by_start(whole_ads)));
    }
    condor::FactoryAdsBuilder factory_ads(config.factories.front());
    for (const auto& ad : entries) factory_ads.add_ad(ad);
    for (const auto& ad : client_status)
      as_row(ad, condor::FactoryAdsBuilder::columns(),
             [&](const Row& row) { factory_ads.add_client_row(row); });
    snapshot.factories["f"] = std::move(factory_ads).finish();
    return snapshot;
  }

 private:
  [[nodiscard]] QueuePtr with_ads(const std::shared_ptr<Queue>& queue,
                                  const std::optional<AttributeNames>& for_start) const {
    if (!for_start) return queue;
    queue->read_by_start = *for_start;
    for (auto& shape : queue->shapes) {
      const auto id = queue->ad_of(shape)["AutoClusterId"].integer().value_or(0);
      if (const auto place = static_cast<std::size_t>(id) - first_autocluster; place < job_ads.size())
        shape.ads.push_back({job_ads[place], shape.counts.idle});
    }
    return queue;
  }
};

inline GroupPlan plan_of(const config::Config& config, const Snapshot& snapshot, GroupMemory memory = {},
                         const Orders& orders = {}) {
  return demand::plan_group({config, config.groups.front(), snapshot, orders, 1000}, std::move(memory));
}

}  // namespace glidepath::testing
