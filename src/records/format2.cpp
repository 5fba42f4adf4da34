// Which of our fields goes into which of format2.fbs.

#include <unordered_map>

#include "records/format2_generated.h"
#include "records/formats.hpp"
#include "records/transfer.hpp"

namespace glidepath::records::schema {

// Enumerations are copied by number.
static_assert(int(Removal::all) == int(glidepath::Removal::all) &&
              int(Removal::idle) == int(glidepath::Removal::idle));
static_assert(int(SlotUse::other) == int(glidepath::Slot::Use::other) &&
              int(SlotUse::claimed) == int(glidepath::Slot::Use::claimed));
static_assert(int(Sharing::each) == int(config::CredentialPolicy::Sharing::each));

static_assert(int(WhenBlind::withdraw) == int(config::WhenBlind::withdraw));

// ---- The configuration

void fields(auto& io, auto& ours, LimitT& stored) {
  io(ours.max, stored.max);
  io(ours.curb, stored.curb);
}

void fields(auto& io, auto& ours, GroupLimitsT& stored) {
  io(ours.max_running_per_entry, stored.max_running_per_entry);
  io(ours.min_running_per_entry, stored.min_running_per_entry);
  io(ours.relative_to_queue, stored.relative_to_queue);
  io(ours.max_idle_per_entry, stored.max_idle_per_entry);
  io(ours.reserve_idle_per_entry, stored.reserve_idle_per_entry);
  io(ours.idle_vms_per_entry, stored.idle_vms_per_entry);
  io(ours.running_glideins_total, stored.running_glideins_total);
  io(ours.idle_vms_total, stored.idle_vms_total);
  io(ours.min_memory, stored.min_memory);
  io(ours.ramp_up_attenuation, stored.ramp_up_attenuation);
  io(ours.ignore_down_entries, stored.ignore_down_entries);
}

void fields(auto& io, auto& ours, RemovalPolicyT& stored) {
  io(ours.type, stored.type);
  io(ours.disabled, stored.disabled);
  io(ours.margin, stored.margin);
  io(ours.track_requests, stored.track_requests);
  io(ours.wait, stored.wait);
}

void fields(auto& io, auto& ours, CredentialT& stored) { io(ours.security_class, stored.security_class); }

void fields(auto& io, auto& ours, SizingT& stored) {
  io(ours.policy, stored.policy);
  io(ours.slot_match, stored.slot_match);
  io(ours.eagerness, stored.eagerness);
}

void fields(auto& io, auto& ours, GroupT& stored) {
  io(ours.name, stored.name);
  io(ours.client_name, stored.client_name);
  io(ours.security_name, stored.security_name);
  io(ours.schedds.all, stored.all_schedds);
  io(ours.schedds.names, stored.schedds);
  io(ours.factories, stored.factories);
  io(ours.jobs, stored.jobs);
  io(ours.entries, stored.entries);
  io(ours.match, stored.match);
  io(ours.limits, stored.limits);
  io(ours.removal, stored.removal);
  io(ours.credentials, stored.credentials);
  io(ours.credential_policy.sharing, stored.credential_sharing);
  io(ours.sizing, stored.sizing);
}

void fields(auto& io, auto& ours, ConfigT& stored) {
  io(ours.name, stored.name);
  io(ours.interval, stored.interval_seconds);
  io(ours.groups, stored.groups);
  io(ours.safety.settle, stored.settle_seconds);
  io(ours.safety.lease, stored.lease_seconds);
  io(ours.safety.removal_budget_percent, stored.removal_budget_percent);
  io(ours.safety.when_blind, stored.when_blind);
  io(ours.limits.running_glideins_total, stored.running_glideins_total);
  io(ours.limits.idle_vms_total, stored.idle_vms_total);
  io(ours.limits.running_glideins_total_global, stored.running_glideins_total_global);
  io(ours.limits.idle_vms_total_global, stored.idle_vms_total_global);
  io(ours.health.patience, stored.patience_seconds);
}

// ---- What the sources said

void fields(auto& io, auto& ours, AttributeT& stored) {
  io(ours.first, stored.name);
  io(ours.second, stored.literal);
}

using Attributes = std::vector<std::unique_ptr<AttributeT>>;

void attributes(const Writer& write, const Ad& ours, Attributes& stored) { write(ours, stored); }

void attributes(const Reader&, Ad& ours, Attributes& stored) {
  for (const auto& each : stored) ours.set(each->name, Value::from_literal(each->literal));
}

void fields(auto& io, auto& ours, OriginT& stored) {
  io(ours.client, stored.client);
  io(ours.entry, stored.entry);
  io(ours.credential, stored.credential);
  io(ours.factory_host, stored.factory_host);
}

void fields(auto& io, auto& ours, FailureReportT& stored) { io(ours, stored.script); }

void fields(auto& io, auto& ours, SlotDetailT& stored) {
  io(ours.gpus, stored.gpus);
  io(ours.disk, stored.disk);
  io(ours.total_memory, stored.total_memory);
  io(ours.total_gpus, stored.total_gpus);
  io(ours.total_disk, stored.total_disk);
  io(ours.started_at, stored.started_at);
  io(ours.retires_at, stored.retires_at);
  io(ours.factory_job, stored.factory_job);
  io(ours.failed_script, stored.failure);
  attributes(io, ours.attributes, stored.attributes);
}

void fields(auto& io, auto& ours, SlotT& stored) {
  io(ours.first, stored.name);
  io(ours.second.use, stored.use);
  io(ours.second.partitionable, stored.partitionable);
  io(ours.second.dynamic, stored.dynamic);
  io(ours.second.total_slots, stored.total_slots);
  io(ours.second.cpus, stored.cpus);
  io(ours.second.total_cpus, stored.total_cpus);
  io(ours.second.memory, stored.memory);
  io(ours.second.detail, stored.detail);
}

void fields(auto& io, auto& ours, ScheddT& stored) {
  io(ours.first, stored.name);
  io(ours.second.curbed, stored.curbed);
  io(ours.second.excluded, stored.excluded);
}

void fields(auto& io, auto& ours, SkippedSlotT& stored) {
  io(ours.first, stored.origin);
  io(ours.second, stored.name);
}

/// What the two forms of a pool hold differently.
void link(const glidepath::Pool& ours, PoolT& stored) {
  std::unordered_map<const glidepath::Origin*, std::uint32_t> numbers{{nullptr, 0}};
  for (const auto& origin : ours.origins) numbers.emplace(&origin, numbers.size());
  for (auto&& [slot, written] : std::views::zip(ours.slots, stored.slots))
    written.origin = numbers.at(slot.second.origin);
  stored.young = ours.young.has_value();
}

void link(glidepath::Pool& ours, PoolT& stored) {
  std::vector<const glidepath::Origin*> origins{nullptr};
  for (const auto& origin : ours.origins) origins.push_back(&origin);
  for (auto&& [slot, written] : std::views::zip(ours.slots, stored.slots))
    slot.second.origin = origins.at(written.origin);
  if (stored.young) ours.young = {Failure::Kind::young_collector, "it had just started", ""};
}

void fields(auto& io, auto& ours, PoolT& stored) {
  io(ours.origins, stored.origins);
  io(ours.slots, stored.slots);
  io(ours.schedds, stored.schedds);
  io(ours.skipped, stored.skipped);
  link(ours, stored);
}

void fields(auto& io, auto& ours, JobShapeT& stored) {
  io(ours.cells, stored.cells);
  io(ours.unreadable, stored.unreadable);
  io(ours.example, stored.example);
  io(ours.running_on, stored.running_on);
  io(ours.counts.idle, stored.idle);
  io(ours.counts.idle_10m, stored.idle_10m);
  io(ours.counts.idle_1h, stored.idle_1h);
  io(ours.counts.idle_voms, stored.idle_voms);
  io(ours.counts.running, stored.running);
}

void fields(auto& io, auto& ours, QueueT& stored) {
  io(ours.attributes, stored.attributes);
  io(ours.shapes, stored.shapes);
}

void fields(auto& io, auto& ours, ScheddQueueT& stored) {
  io(ours.first, stored.schedd);
  io(ours.second, stored.queue);
}

void fields(auto& io, auto& ours, EntryIdT& stored) {
  io(ours.collector, stored.collector);
  io(ours.name, stored.name);
}

void fields(const Writer& write, const EntryPtr& ours, EntryT& stored) {
  write(ours->id, stored.id);
  attributes(write, ours->ad, stored.ad);
}

void fields(const Reader& read, EntryPtr& ours, EntryT& stored) {
  glidepath::Entry entry;
  read(entry.id, stored.id);
  attributes(read, entry.ad, stored.ad);
  ours = std::make_shared<glidepath::Entry>(std::move(entry));
}

void fields(auto& io, auto& ours, PilotCountsT& stored) {
  io(ours.idle, stored.idle);
  io(ours.running, stored.running);
  io(ours.held, stored.held);
}

void fields(auto& io, auto& ours, ClientStatusT& stored) {
  io(ours.first.first, stored.client);
  io(ours.first.second, stored.entry);
  io(ours.second.pilots, stored.pilots);
  io(ours.second.unreadable, stored.unreadable);
  io(ours.second.published_max, stored.published_max);
  io(ours.second.published_requests, stored.published_requests);
}

void fields(auto& io, auto& ours, FactoryAdsT& stored) {
  io(ours.entries, stored.entries);
  io(ours.clients, stored.clients);
}

void fields(auto& io, auto& ours, FactoryT& stored) {
  io(ours.first, stored.collector);
  io(ours.second, stored.ads);
}

void fields(auto& io, auto& ours, GroupEntryT& stored) {
  io(ours.first, stored.group);
  io(ours.second, stored.entry);
}

void fields(auto& io, auto& ours, SkippedEntryT& stored) {
  io(ours.first, stored.where);
  io(ours.second, stored.why);
}

// ---- Orders

void fields(auto& io, auto& ours, ScopeT& stored) {
  io(ours.group, stored.group);
  io(ours.entry, stored.entry);
  io(ours.site, stored.site);
}

void fields(auto& io, auto& ours, DowntimeT& stored) {
  io(ours.scope, stored.scope);
  io(ours.start, stored.start);
  io(ours.end, stored.end);
  io(ours.reason, stored.reason);
  io(ours.configured, stored.configured);
}

void fields(auto& io, auto& ours, DrainT& stored) {
  io(ours.scope, stored.scope);
  io(ours.level, stored.level);
  io(ours.excess_only, stored.excess_only);
  io(ours.end, stored.end);
}

// ---- What earlier cycles left

void fields(auto& io, auto& ours, SlotTotalsT& stored) {
  io(ours.total, stored.total);
  io(ours.idle, stored.idle);
}

void fields(auto& io, auto& ours, LearnedT& stored) {
  io(ours.first, stored.name);
  io(ours.second, stored.value);
}

void as_numbers(const Writer& io, const auto& ours, auto& stored) { io(to_numbers(ours), stored); }
void as_numbers(const Reader& io, auto& ours, auto& stored) {
  NamedNumbers numbers;
  io(numbers, stored);
  from_numbers(numbers, ours);
}

void fields(auto& io, auto& ours, ShapeInErrorT& stored) {
  io(ours.first, stored.shape);
  io(ours.second, stored.matched_before);
}

void fields(auto& io, auto& ours, EntryMemoryT& stored) {
  io(ours.first, stored.entry);
  io(ours.second.history.no_idle_jobs, stored.cycles_without_idle_jobs);
  io(ours.second.history.no_slot_in_use, stored.cycles_without_slot_in_use);
  io(ours.second.history.no_slots, stored.cycles_without_slots);
  io(ours.second.last_max, stored.last_max);
  io(ours.second.last_slots, stored.last_slots);
  io(ours.second.matching_shapes, stored.matching_shapes);
  io(ours.second.shapes_in_error, stored.shapes_in_error);
  as_numbers(io, ours.second.learned, stored.learned);
}

void fields(auto& io, auto& ours, ShapeIdsT& stored) { io(ours, stored.ids); }

void fields(auto& io, auto& ours, GroupMemoryT& stored) {
  io(ours.entries, stored.entries);
  io(ours.shapes, stored.shapes);
  io(ours.last_slots.group, stored.last_slots);
  io(ours.last_slots.frontend, stored.last_frontend_slots);
  io(ours.last_slots.global, stored.last_pool_slots);
  as_numbers(io, ours.learned, stored.learned);
  io(ours.attributes_seen, stored.attributes_seen);
}

void fields(auto& io, auto& ours, PlannedT& stored) { io(ours, stored.memory); }

void name_of(const glidepath::Reason& ours, std::string& stored) { stored = ours.name(); }
void name_of(glidepath::Reason& ours, std::string& stored) {
  ours.kind = glidepath::enum_named<glidepath::Reason::Kind>(stored).value();
}

void fields(auto& io, auto& ours, ReasonT& stored) {
  io(ours.source, stored.source);
  io(ours.detail, stored.detail);
  io(ours.remedy, stored.remedy);
  name_of(ours, stored.name);
}

void fields(auto& io, auto& ours, BaselineT& stored) {
  io(ours.first, stored.group);
  io(ours.second.slots, stored.slots);
  io(ours.second.jobs, stored.jobs);
  io(ours.second.collapsed_at, stored.collapsed_at_ns);
  io(ours.second.collapse, stored.collapse);
}

void fields(auto& io, auto& ours, TurnT& stored) {
  io(ours.first, stored.where);
  io(ours.second.covers, stored.covers);
  io(ours.second.smaller_since, stored.smaller_since_ns);
  io(ours.second.unneeded_since, stored.unneeded_since_ns);
}

void fields(auto& io, auto& ours, WaitingT& stored) {
  io(ours.first, stored.where);
  io(ours.second, stored.since_ns);
}

void fields(auto& io, auto& ours, GateT& stored) {
  io(ours.blockers, stored.blockers);
  io(ours.healthy_since, stored.healthy_since_ns);
  io(ours.a_schedd_is_ignored, stored.a_schedd_is_ignored);
  io(ours.baselines, stored.baselines);
  io(ours.budget.turns, stored.turns);
  io(ours.budget.waiting_since, stored.waiting);
  io(ours.budget.recent_starts, stored.recent_starts_ns);
}

// ---- The cycle

void fields(auto& io, auto& ours, InputT& stored) {
  io(ours.setup.config, stored.config);
  io(ours.snapshot.pool, stored.pool);
  io(ours.snapshot.queues, stored.queues);
  io(ours.snapshot.factories, stored.factories);
  io(ours.snapshot.skipped, stored.skipped_before);
  io(ours.snapshot.leaking, stored.leaking);
  io(ours.orders.downtimes, stored.downtimes);
  io(ours.orders.drains, stored.drains);
  io(ours.now.unix_time, stored.time);
  io(ours.now.instant, stored.time_ns);
  io(ours.oldest_answer, stored.oldest_answer_ns);
  io(ours.asleep, stored.asleep);
  io(ours.adds_history, stored.adds_history);
}

void fields(auto& io, auto& ours, RequestT& stored) {
  io(ours.entry, stored.entry);
  io(ours.idle, stored.idle);
  io(ours.max, stored.max);
  io(ours.proposed, stored.proposed);
  io(ours.permitted, stored.permitted);
  io(ours.margin, stored.margin);
  io(ours.reasons, stored.reasons);
}

void fields(auto& io, auto& ours, GroupRequestsT& stored) { io(ours, stored.requests); }

void fields(auto& io, auto& ours, CycleT& stored) {
  io(ours.number, stored.number);
  io(ours.input, stored.input);
  io(ours.memories, stored.planned);
  io(ours.ruled_at, stored.ruled_at_ns);
  io(ours.skipped, stored.not_sent);
}

}  // namespace glidepath::records::schema

namespace glidepath::records {

flatbuffers::DetachedBuffer write_format_2(const cycle::Cycle& cycle) {
  const Writer write;
  schema::CycleT stored;
  write(cycle, stored);
  write(cycle.gate.state(), stored.gate);
  write(outcomes_of(*cycle.decisions), stored.requests);
  // A buffer that grows is held twice meanwhile, and room that is never used takes no memory.
  constexpr std::size_t ample_for_a_slot = 400;
  const auto& pool = cycle.input->snapshot.pool;
  flatbuffers::FlatBufferBuilder builder(ample_for_a_slot * (pool ? pool->slots.size() + 1 : 1));
  builder.Finish(schema::Cycle::Pack(builder, &stored));
  return builder.Release();
}

void read_format_2(std::string& content, Record& record) {
  flatbuffers::Verifier::Options limits;
  limits.max_tables = static_cast<flatbuffers::uoffset_t>(content.size() / 4);
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(content.data()), content.size(),
                                 limits);
  if (!schema::VerifyCycleBuffer(verifier)) throw std::range_error("its content does not fit the schema");
  const auto stored = schema::UnPackCycle(content.data());
  const Reader read;
  safety::Gate::State gate;
  read(record.cycle, *stored);
  read(gate, stored->gate);
  read(record.outcomes, stored->requests);
  record.cycle.gate = safety::Gate(std::move(gate));
}

}  // namespace glidepath::records
