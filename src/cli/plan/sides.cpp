#include "cli/plan/sides.hpp"

#include <algorithm>
#include <ranges>

#include "daemon/dry_run.hpp"
#include "publish/requests.hpp"
#include "records/record.hpp"

namespace glidepath::cli {
namespace {

bool has_factory(const config::Config& config, const std::string& collector) {
  return std::ranges::contains(config.factories, collector, &config::Factory::collector);
}

bool has_group(const config::Config& config, const std::string& name) {
  return std::ranges::contains(config.groups, name, &config::Group::name);
}

/// Adds the other's groups, tiers and Factories, so that a cycle also reads the sources, attributes and ages
/// that those need. The added groups and tiers select no entry, and so cost little.
config::Config also_reading_for(config::Config config, const config::Config& other) {
  for (auto group : other.groups) {
    if (has_group(config, group.name)) group.name += '+';
    group.entries = Expression::constant(false);
    config.groups.push_back(std::move(group));
  }
  for (const auto& tier : other.tiers) config.tiers.push_back({.name = tier.name + '+', .after = tier.after});
  for (const auto& factory : other.factories) {
    if (!has_factory(config, factory.collector)) config.factories.push_back(factory);
  }
  std::ranges::sort(config.factories, {}, &config::Factory::collector);
  return config;
}

bool needs(const config::Config& config, const SourceId& source) {
  using enum SourceId::Kind;
  if (source.kind == schedd) return config.schedds().include(source.name);
  if (source.kind == group) return has_group(config, source.name);
  return (source.kind != factory && source.kind != publishing) || has_factory(config, source.name);
}

struct Reading {
  cycle::Cycle cycle;
  cycle::Status status;

  [[nodiscard]] Side side_for(const config::ConfigPtr& config) const {
    auto side = side_of(cycle, config, status.commands);
    for (const auto& source : daemon::failed_sources(status)) {
      if (needs(*config, source)) side.failing.push_back(source.label());
    }
    return side;
  }
};

Result<Reading> read_for_both(const config::Config& config, const config::Config& other) {
  cycle::CyclePtr read;
  return daemon::dry_run(std::make_shared<config::Config>(also_reading_for(config, other)), cycle::Mode::plan,
                         [&](cycle::CyclePtr cycle) { read = std::move(cycle); })
      .transform([&](cycle::Status status) { return Reading{*read, std::move(status)}; });
}

/// Jobs can be followed from one side to the other only within one read of their queue.
void share_queues(const cycle::Cycle& from, cycle::Cycle& to) {
  const auto input = std::make_shared<cycle::CycleInput>(*to.input);
  for (const auto& [schedd, queue] : from.input->snapshot.queues) {
    const auto own = input->snapshot.queues.find(schedd);
    if (queue && own != input->snapshot.queues.end() && own->second) own->second = queue;
  }
  to.input = input;
}

PublishResult encode_all(const cycle::Cycle& cycle, const std::shared_ptr<const KnownIds>& ids,
                         credentials::CredentialSet& credential_set) {
  auto decisions = *cycle.decisions;
  decisions.ids = ids;
  const publish::SentAds none;
  PublishResult result;
  for (const auto& [collector, ads] : cycle.input->snapshot.factories) {
    auto requests =
        publish::encode_requests(decisions, {decisions.config->factory(collector), *ads, none, std::nullopt},
                                 credential_set, cycle.input->now.instant);
    result.skipped.merge(requests.skipped);
    std::ranges::move(requests.warnings, std::back_inserter(result.warnings));
  }
  std::ranges::move(credential_set.warnings(), std::back_inserter(result.warnings));
  return result;
}

void plan_without(const SkippedEntries& skipped, cycle::Cycle& cycle) {
  const auto input = std::make_shared<cycle::CycleInput>(*cycle.input);
  input->snapshot.skipped = cycle.skipped = skipped;
  cycle.input = input;
  cycle.decisions = records::replay(cycle);
}

}  // namespace

cycle::Cycle under_config(cycle::Cycle cycle, const config::ConfigPtr& config) {
  const auto& before = cycle.input->setup.config->groups;
  std::vector<std::optional<GroupMemory>> memories;
  for (const auto& group : config->groups) {
    const auto same = std::ranges::find(before, group.name, &config::Group::name);
    memories.push_back(same == before.end() ? GroupMemory{}
                                            : std::move(cycle.memories[same - before.begin()]));
  }
  const auto input = std::make_shared<cycle::CycleInput>(*cycle.input);
  input->setup.config = config;
  const auto schedds = config->schedds();
  std::erase_if(input->snapshot.queues, [&](const auto& each) { return !schedds.include(each.first); });
  std::erase_if(input->orders.downtimes, std::mem_fn(&Downtime::configured));
  input->orders = with_configured_downtimes(std::move(input->orders), *config, input->now.unix_time);
  cycle.input = input;
  cycle.memories = std::move(memories);
  cycle.decisions = nullptr;
  return cycle;
}

bool reads_alike(const config::Config& a, const config::Config& b) {
  auto one = also_reading_for(a, b);
  auto other = also_reading_for(b, a);
  one.groups = other.groups = {};
  // These keys only say how to write to a Factory.
  for (auto* config : {&one, &other}) {
    for (auto& factory : config->factories) {
      factory.lease = true;
      factory.request_format = {};
    }
  }
  return config::same_queries(one, other);
}

Side side_of(const cycle::Cycle& read, const config::ConfigPtr& config, const CommandResults& commands) {
  Side side{under_config(read, config), read.decisions->ids};
  auto& cycle = side.cycle;
  const auto input = std::make_shared<cycle::CycleInput>(*cycle.input);
  std::erase_if(input->snapshot.factories,
                [&](const auto& each) { return !has_factory(*config, each.first); });
  cycle.input = input;
  plan_without({}, cycle);

  credentials::TokenCache minted;
  credentials::CredentialSet credential_set(*config, input->now.unix_time, commands, minted);
  auto encoded = encode_all(cycle, side.known_ids, credential_set);
  // From its second cycle, the service gives the jobs of an entry that gets no request to the others.
  if (!encoded.skipped.empty()) plan_without(std::exchange(encoded.skipped, {}), cycle);
  for (const auto& group : cycle.decisions->groups) {
    for (const auto& entry : group.entries) {
      const auto requests = credential_set.requests_for(*group.group, *entry.plan->entry);
      if (entry.not_sent || !requests) continue;
      for (const auto& each : *requests) side.ids[{group.group->name, entry.id()}].push_back(each.filed_as);
    }
  }
  cycle::Status status;
  status.config = config;
  status.decisions = cycle.decisions;
  side.warnings =
      cycle::warnings_in(status, input->snapshot, {encoded.warnings.begin(), encoded.warnings.end()});
  return side;
}

Result<Sides> read_both_sides(const config::ConfigPtr& running, const config::ConfigPtr& planned) {
  const auto fresh = read_for_both(*planned, *running);
  if (!fresh) return std::unexpected(fresh.error());
  auto other = reads_alike(*running, *planned) ? fresh : read_for_both(*running, *planned);
  if (!other) return std::unexpected(other.error());
  share_queues(fresh->cycle, other->cycle);
  return Sides{other->side_for(running), fresh->side_for(planned)};
}

}  // namespace glidepath::cli
