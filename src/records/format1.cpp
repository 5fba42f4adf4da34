// The reader of format 1, which gives each value by its position alone. This order, and the numbers of the
// enumerations, must never change. tests/fixtures holds a record to prove it.

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <spanstream>

#include "records/formats.hpp"

namespace cereal {

namespace gp = glidepath;
using Reader = PortableBinaryInputArchive;

/// cereal makes room for as many elements as it is told, so a count is first held against the content's size.
struct BoundedReader : Reader {
  BoundedReader(std::istream& stream, std::size_t size) : Reader(stream), content_size(size) {}
  std::size_t content_size;
};

void serialize(Reader& read, SizeTag<size_type&>& count) {
  read(count.size);
  if (count.size > static_cast<BoundedReader&>(read).content_size)
    throw Exception("a list is longer than the record");
}

std::int64_t count_within(Reader& read, std::int64_t magnitude) {
  std::int64_t count = 0;
  read(count);
  return gp::records::within(count, magnitude);
}

void load(Reader& read, bool& flag) {
  std::uint8_t byte = 0;
  read(byte);
  flag = byte != 0;
}

void load(Reader& read, gp::Seconds& duration) {
  duration = gp::Seconds{count_within(read, gp::records::most_seconds)};
}

void load(Reader& read, gp::Instant& instant) {
  instant = gp::Instant(gp::Duration{count_within(read, gp::records::most_nanoseconds)});
}

// ---- Values

void serialize(auto&, gp::Value::Undefined&) {}
void serialize(auto&, gp::Value::Error&) {}
void serialize(auto& io, gp::Value::Source& source) { io(source.text); }

void load(Reader& read, std::same_as<gp::Value> auto& value) {
  gp::Value::Variant variant;
  read(variant);
  value = std::move(variant);
}

void load(Reader& read, gp::Expression& expression) {
  std::string text;
  read(text);
  const auto parsed = gp::Expression::parse(text);
  if (!parsed) throw Exception(parsed.error());
  expression = *parsed;
}

// ---- The configuration

void serialize(auto& io, gp::config::Limit& limit) { io(limit.max, limit.curb); }

void serialize(auto& io, gp::config::Group& group) {
  io(group.name, group.client_name, group.schedds.all, group.schedds.names, group.factories, group.jobs,
     group.entries, group.match);
  auto& limits = group.limits;
  io(limits.max_running_per_entry, limits.min_running_per_entry, limits.relative_to_queue,
     limits.max_idle_per_entry, limits.reserve_idle_per_entry, limits.idle_vms_per_entry,
     limits.running_glideins_total, limits.idle_vms_total, limits.min_memory, limits.ramp_up_attenuation,
     limits.ignore_down_entries);
  auto& removal = group.removal;
  io(removal.type, removal.disabled, removal.margin, removal.track_requests, removal.wait);
  gp::records::when_absent(group.sizing);
}

void serialize(auto& io, gp::config::Config& config) {
  io(config.name, config.groups, config.safety.settle, config.safety.lease,
     config.safety.removal_budget_percent);
  auto& limits = config.limits;
  io(limits.running_glideins_total, limits.idle_vms_total, limits.running_glideins_total_global,
     limits.idle_vms_total_global);
}

// ---- What the sources said

void serialize(auto& io, gp::EntryId& id) { io(id.collector, id.name); }
void serialize(auto& io, gp::PilotCounts& pilots) { io(pilots.idle, pilots.running); }
void serialize(auto& io, gp::ClientStatus& each) { io(each.pilots, each.unreadable, each.published_max); }
void serialize(auto& io, gp::Origin& from) {
  io(from.client, from.entry, from.credential, from.factory_host);
}
void serialize(auto& io, gp::ScheddAd& schedd) { io(schedd.curbed, schedd.excluded); }
void serialize(auto& io, gp::Queue& queue) { io(queue.attributes, queue.shapes); }

void serialize(auto& io, gp::JobShape& jobs) {
  auto& counts = jobs.counts;
  io(jobs.cells, jobs.unreadable, jobs.example, jobs.running_on, counts.idle, counts.idle_10m, counts.idle_1h,
     counts.idle_voms, counts.running);
}

/// Without its origin, which the pool gives by number.
void serialize(auto& io, gp::Slot& slot) {
  io(slot.use, slot.partitionable, slot.dynamic, slot.total_slots, slot.cpus, slot.total_cpus, slot.memory);
}

void load(Reader& read, gp::Pool& pool) {
  std::uint64_t slots = 0;
  read(pool.origins, pool.schedds, pool.skipped, slots);
  std::vector<const gp::Origin*> origins{nullptr};
  for (const auto& origin : pool.origins) origins.push_back(&origin);
  for (; slots > 0; --slots) {
    std::string name;
    std::uint32_t origin = 0;
    gp::Slot slot;
    read(name, origin, slot);
    slot.origin = origins.at(origin);
    pool.slots.emplace_back(std::move(name), slot);
  }
}

void load(Reader& read, gp::Entry& entry) {
  gp::Ad::Attributes attributes;
  read(entry.id, attributes);
  for (auto& [name, value] : attributes) entry.ad.set(name, std::move(value));
}

// ---- Orders, memory and the gate

void serialize(auto& io, gp::Scope& scope) { io(scope.group, scope.entry); }
void serialize(auto& io, gp::Downtime& down) { io(down.scope, down.start, down.end); }
void serialize(auto& io, gp::Drain& drain) { io(drain.scope, drain.level, drain.excess_only, drain.end); }
void serialize(auto& io, gp::GroupMemory& memory) { io(memory.entries, memory.shapes); }

void serialize(auto& io, gp::EntryMemory& memory) {
  auto& history = memory.history;
  io(history.no_idle_jobs, history.no_slot_in_use, history.no_slots, memory.last_max, memory.matching_shapes,
     memory.shapes_in_error);
}

void load(Reader& read, gp::Reason& reason) {
  std::string rule;
  std::string name;
  read(rule, name, reason.source, reason.detail, reason.remedy);
  reason.kind = glidepath::enum_named<gp::Reason::Kind>(name).value();
}

void serialize(auto& io, gp::records::RecordedRequest& each) {
  io(each.entry, each.idle, each.max, each.proposed, each.permitted, each.margin, each.reasons);
}

void serialize(auto& io, gp::safety::Gate::Baseline& each) {
  io(each.slots, each.jobs, each.collapsed_at, each.collapse);
}

}  // namespace cereal

namespace glidepath::records {
namespace {

/// Format 1 kept the removal budget by entry, which meant for each group there.
safety::Gate read_gate(cereal::Reader& read, const config::Config& config) {
  safety::Gate::State gate;
  std::set<EntryId> removing;
  std::map<EntryId, Instant> waiting_since;
  read(gate.blockers, gate.healthy_since, gate.a_schedd_is_ignored, gate.baselines, removing, waiting_since,
       gate.budget.recent_starts);
  for (const auto& group : config.groups) {
    for (const auto& entry : removing) gate.budget.turns.try_emplace({group.name, entry});
    for (const auto& [entry, since] : waiting_since) gate.budget.waiting_since[{group.name, entry}] = since;
  }
  return safety::Gate(std::move(gate));
}

}  // namespace

void read_format_1(std::string& content, Record& record) {
  std::ispanstream stream{std::span(content)};
  cereal::BoundedReader read(stream, content.size());
  const auto config = std::make_shared<config::Config>();
  const auto input = std::make_shared<cycle::CycleInput>();
  std::uint64_t factories = 0;
  read(*config, input->snapshot.pool, input->snapshot.queues, factories);
  for (; factories > 0; --factories) {
    std::string collector;
    std::vector<Entry> entries;
    const auto ads = std::make_shared<FactoryAds>();
    read(collector, entries, ads->clients);
    for (auto& entry : entries) ads->entries.push_back(std::make_shared<Entry>(std::move(entry)));
    input->snapshot.factories[collector] = ads;
  }
  read(input->orders.downtimes, input->orders.drains, input->now.instant, input->now.unix_time,
       input->oldest_answer);
  auto& cycle = record.cycle;
  read(cycle.number, cycle.memories);
  cycle.gate = read_gate(read, *config);
  read(cycle.ruled_at, input->follows, record.outcomes);
  input->setup.config = config;
  cycle.input = input;
}

}  // namespace glidepath::records
