// Which of our fields goes into which of format2.fbs.

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <unordered_map>

#include "cycle/saved_ledger.hpp"
#include "records/format2_generated.h"
#include "records/formats.hpp"
#include "records/transfer.hpp"

// Copies the fields that have one name on both sides.
#define SAME_NAME(r, from, name) io((from).name, stored.name);
#define SAME_NAMES(from, ...) BOOST_PP_SEQ_FOR_EACH(SAME_NAME, from, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))

namespace glidepath::records::schema {

// Enumerations are copied by number.
static_assert(int(Removal::all) == int(glidepath::Removal::all) &&
              int(Removal::idle) == int(glidepath::Removal::idle));
static_assert(int(SlotUse::other) == int(glidepath::Slot::Use::other) &&
              int(SlotUse::claimed) == int(glidepath::Slot::Use::claimed));
static_assert(int(Sharing::each) == int(config::CredentialPolicy::Sharing::each));

static_assert(int(WhenBlind::withdraw) == int(config::WhenBlind::withdraw));

// ---- The configuration

void fields(auto& io, auto& ours, LimitT& stored) { SAME_NAMES(ours, max, curb); }

void fields(auto& io, auto& ours, GroupLimitsT& stored) {
  SAME_NAMES(ours, max_running_per_entry, min_running_per_entry, relative_to_queue, max_idle_per_entry,
             reserve_idle_per_entry, idle_vms_per_entry, running_glideins_total, idle_vms_total, min_memory,
             ramp_up_attenuation, ignore_down_entries, idle_glideins_lifetime);
}

void fields(auto& io, auto& ours, RemovalPolicyT& stored) {
  SAME_NAMES(ours, type, disabled, margin, track_requests, wait);
}

void fields(auto& io, auto& ours, CredentialT& stored) { io(ours.security_class, stored.security_class); }

void fields(auto& io, auto& ours, SizingT& stored) {
  SAME_NAMES(ours, policy, slot_match, eagerness, requirements);
}

void fields(auto& io, auto& ours, AttributeT& stored) {
  io(ours.first, stored.name);
  io(ours.second, stored.literal);
}

using Attributes = std::vector<std::unique_ptr<AttributeT>>;

void attributes(const Writer& write, const Ad& ours, Attributes& stored) { write(ours, stored); }

void attributes(const Reader&, Ad& ours, Attributes& stored) {
  for (const auto& each : stored) ours.set(each->name, Value::from_literal(each->literal));
}

void fields(auto& io, auto& ours, PilotSettingsT& stored) {
  attributes(io, ours.attrs, stored.attrs);
  io(ours.published, stored.published);
}

void fields(auto& io, auto& ours, GroupT& stored) {
  SAME_NAMES(ours, name, client_name, security_name, factories, jobs, entries, match, limits, removal,
             credentials, sizing, pilot);
  io(ours.schedds.all, stored.all_schedds);
  io(ours.schedds.names, stored.schedds);
  io(ours.credential_policy.sharing, stored.credential_sharing);
}

void fields(const Writer& write, const Path& ours, FileT& stored) { write(ours.native(), stored.path); }
void fields(const Reader&, Path& ours, FileT& stored) { ours = stored.path; }

void fields(auto& io, auto& ours, BudgetT& stored) {
  SAME_NAMES(ours, amount, renews, spent_file);
  io(ours.term.begin, stored.from);
  io(ours.term.end, stored.until);
  io(ours.spent_file_max_age, stored.spent_file_max_age_seconds);
}

void fields(auto& io, auto& ours, PriceT& stored) { io(ours, stored.expression); }

void fields(auto& io, auto& ours, TierT& stored) {
  SAME_NAMES(ours, name, entries, groups, max_cores, price, budget);
  io(ours.after, stored.after_seconds);
}

void fields(auto& io, auto& ours, ConfigT& stored) {
  SAME_NAMES(ours, name, groups, tiers);
  io(ours.interval, stored.interval_seconds);
  io(ours.safety.settle, stored.settle_seconds);
  io(ours.safety.lease, stored.lease_seconds);
  SAME_NAMES(ours.safety, removal_budget_percent, when_blind);
  SAME_NAMES(ours.limits, running_glideins_total, idle_vms_total, running_glideins_total_global,
             idle_vms_total_global);
  io(ours.health.patience, stored.patience_seconds);
}

// ---- What the sources said

void fields(auto& io, auto& ours, OriginT& stored) {
  SAME_NAMES(ours, client, entry, credential, factory_host);
}

void fields(auto& io, auto& ours, FailureReportT& stored) { io(ours, stored.script); }

void fields(auto& io, auto& ours, SlotDetailT& stored) {
  SAME_NAMES(ours, gpus, disk, total_memory, total_gpus, total_disk, started_at, retires_at, factory_job,
             dies_at, heard_at, ad);
  io(ours.failed_script, stored.failure);
  attributes(io, ours.attributes, stored.attributes);
}

void fields(auto& io, auto& ours, SlotT& stored) {
  io(ours.first, stored.name);
  SAME_NAMES(ours.second, use, partitionable, dynamic, total_slots, cpus, total_cpus, memory, detail);
}

void fields(auto& io, auto& ours, ScheddT& stored) {
  io(ours.first, stored.name);
  SAME_NAMES(ours.second, curbed, excluded);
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
  SAME_NAMES(ours, origins, slots, schedds, skipped, last_heard_at);
  link(ours, stored);
}

void fields(auto& io, auto& ours, JobAdT& stored) { SAME_NAMES(ours, ad, idle); }

void fields(auto& io, auto& ours, JobShapeT& stored) {
  SAME_NAMES(ours, cells, unreadable, example, running_on, ads, idle_for_waits);
  SAME_NAMES(ours.counts, idle, idle_10m, idle_1h, idle_voms, running);
  io(ours.idle_since.time, stored.idle_since);
  io(ours.idle_since.or_earlier, stored.or_earlier);
}

void fields(auto& io, auto& ours, QueueT& stored) {
  SAME_NAMES(ours, attributes, shapes, read_by_start);
  io(ours.waits, stored.waits_seconds);
}

void fields(auto& io, auto& ours, ScheddQueueT& stored) {
  io(ours.first, stored.schedd);
  io(ours.second, stored.queue);
}

void fields(auto& io, auto& ours, EntryIdT& stored) { SAME_NAMES(ours, collector, name); }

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

void fields(auto& io, auto& ours, PilotCountsT& stored) { SAME_NAMES(ours, idle, running, held); }

void fields(auto& io, auto& ours, ClientStatusT& stored) {
  io(ours.first.first, stored.client);
  io(ours.first.second, stored.entry);
  SAME_NAMES(ours.second, pilots, unreadable, published_max, published_requests, published_idle, heard_at);
}

void fields(auto& io, auto& ours, FactoryAdsT& stored) { SAME_NAMES(ours, entries, clients); }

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

void fields(auto& io, auto& ours, ScopeT& stored) { SAME_NAMES(ours, group, entry, site); }

void fields(auto& io, auto& ours, DowntimeT& stored) {
  SAME_NAMES(ours, scope, start, end, reason, configured);
}

void fields(auto& io, auto& ours, DrainT& stored) { SAME_NAMES(ours, scope, level, excess_only, end); }

// ---- What earlier cycles left

void fields(auto& io, auto& ours, SlotTotalsT& stored) { SAME_NAMES(ours, total, idle); }

void fields(auto& io, auto& ours, LearnedT& stored) {
  io(ours.first, stored.name);
  io(ours.second, stored.value);
}

void as_numbers(const Writer& io, const auto& ours, auto& stored) { io(to_numbers(ours, io.ads), stored); }
void as_numbers(const Reader& io, auto& ours, auto& stored) {
  NamedNumbers numbers;
  io(numbers, stored);
  from_numbers(numbers, io.ads, ours);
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
  SAME_NAMES(ours.second, last_max, last_slots, matching_shapes, shapes_in_error);
  as_numbers(io, ours.second.learned, stored.learned);
}

void fields(auto& io, auto& ours, ShapeIdsT& stored) { io(ours, stored.ids); }

void fields(auto& io, auto& ours, GroupMemoryT& stored) {
  SAME_NAMES(ours, entries, shapes, attributes_seen);
  io(ours.last_slots.group, stored.last_slots);
  io(ours.last_slots.frontend, stored.last_frontend_slots);
  io(ours.last_slots.global, stored.last_pool_slots);
  as_numbers(io, ours.learned, stored.learned);
}

void fields(auto& io, auto& ours, PlannedT& stored) { io(ours, stored.memory); }

void name_of(const glidepath::Reason& ours, std::string& stored) { stored = ours.name(); }
void name_of(glidepath::Reason& ours, std::string& stored) {
  ours.kind = glidepath::enum_named<glidepath::Reason::Kind>(stored).value();
}

void fields(auto& io, auto& ours, ReasonT& stored) {
  SAME_NAMES(ours, source, detail, remedy);
  name_of(ours, stored.name);
}

void fields(auto& io, auto& ours, BaselineT& stored) {
  io(ours.first, stored.group);
  SAME_NAMES(ours.second, slots, jobs, collapse);
  io(ours.second.collapsed_at, stored.collapsed_at_ns);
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
  SAME_NAMES(ours, blockers, a_schedd_is_ignored, baselines);
  io(ours.healthy_since, stored.healthy_since_ns);
  io(ours.budget.turns, stored.turns);
  io(ours.budget.waiting_since, stored.waiting);
  io(ours.budget.recent_starts, stored.recent_starts_ns);
}

void as_text(const Ledger& ours, std::string& stored) { stored = cycle::encode(ours); }
void as_text(Ledger& ours, std::string& stored) {
  auto ledger = cycle::decode_ledger(stored);
  if (!ledger) throw std::range_error("its ledger cannot be used: " + ledger.error());
  ours = *std::move(ledger);
}

void as_time(const Writer&, UnixTime ours, UnixTime& stored) { stored = ours; }
void as_time(const Reader&, UnixTime& ours, UnixTime stored) { ours = within(stored, most_nanoseconds); }

void fields(auto& io, auto& ours, SpentFigureT& stored) {
  io(ours.spent, stored.spent);
  as_time(io, ours.as_of, stored.as_of);
}

void fields(auto& io, auto& ours, SpentFileT& stored) {
  io(ours.first, stored.path);
  SAME_NAMES(ours.second, figure, error);
}

void fields(auto& io, auto& ours, StoredAskT& stored) {
  io(ours.first, stored.where);
  io(ours.second, stored.max);
}

void fields(auto& io, auto& ours, SpendingT& stored) {
  SAME_NAMES(ours, spent_files, not_stored, writes_ahead, stored_asks);
  as_text(ours.ledger, stored.ledger);
  as_time(io, ours.earliest, stored.earliest);
  as_time(io, ours.latest, stored.latest);
}

// ---- The cycle

void fields(auto& io, auto& ours, InputT& stored) {
  io(ours.setup.config, stored.config);
  SAME_NAMES(ours.snapshot, pool, queues, factories, leaking, ignored_schedds, spending);
  io(ours.snapshot.skipped, stored.skipped_before);
  SAME_NAMES(ours.orders, downtimes, drains);
  io(ours.now.unix_time, stored.time);
  io(ours.now.instant, stored.time_ns);
  io(ours.oldest_answer, stored.oldest_answer_ns);
  SAME_NAMES(ours, follows, adds_history, followed);
}

void fields(auto& io, auto& ours, RequestT& stored) {
  SAME_NAMES(ours, entry, idle, max, proposed, permitted, margin, reasons);
}

void fields(auto& io, auto& ours, RawAdT& stored) { io(ours, stored.attributes); }

void fields(auto& io, auto& ours, GroupRequestsT& stored) { io(ours, stored.requests); }

void fields(auto& io, auto& ours, CycleT& stored) {
  SAME_NAMES(ours, number, input);
  io(ours.memories, stored.planned);
  io(ours.ruled_at, stored.ruled_at_ns);
  io(ours.skipped, stored.not_sent);
}

}  // namespace glidepath::records::schema

namespace glidepath::records {

flatbuffers::DetachedBuffer write_format_2(const cycle::Cycle& cycle) {
  AdTable ads;
  const Writer write{ads};
  schema::CycleT stored;
  write(cycle, stored);
  write(cycle.gate.state(), stored.gate);
  write(outcomes_of(*cycle.decisions), stored.requests);
  auto table = std::move(ads).stored();
  write(table.ads, stored.ads);
  stored.ad_attributes = std::move(table.attributes);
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
  AdTable::Stored table{std::move(stored->ad_attributes), {}};
  for (const auto& ad : stored->ads) table.ads.push_back(std::move(ad->attributes));
  const AdTable ads(table);
  const Reader read{ads};
  safety::Gate::State gate;
  read(record.cycle, *stored);
  read(gate, stored->gate);
  read(record.outcomes, stored->requests);
  record.cycle.gate = safety::Gate(std::move(gate));
}

}  // namespace glidepath::records
