#pragma once

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <mutex>

#include "records/record.hpp"

/// The fields of format 1, in their order. A change here, or to an enum that is written, is a new format:
/// raise records::format, and keep reading this one. tests/fixtures holds a record to prove it.
namespace cereal {

namespace gp = glidepath;
using Writer = PortableBinaryOutputArchive;
using Reader = PortableBinaryInputArchive;

// ---- Values

void serialize(auto&, gp::Value::Undefined&) {}
void serialize(auto&, gp::Value::Error&) {}
void serialize(auto& io, gp::Value::Source& source) { io(source.text); }

void save(Writer& write, const std::same_as<gp::Value> auto& value) { write(value.variant()); }
void load(Reader& read, std::same_as<gp::Value> auto& value) {
  gp::Value::Variant variant;
  read(variant);
  value = std::move(variant);
}

inline void save(Writer& write, const gp::Expression& expression) { write(expression.text()); }
inline void load(Reader& read, gp::Expression& expression) {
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
void serialize(auto& io, gp::Dealings& each) { io(each.pilots, each.unreadable, each.standing_max); }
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

/// Its origin goes by number, beside it.
void serialize(auto& io, gp::Slot& slot) {
  io(slot.use, slot.partitionable, slot.dynamic, slot.total_slots, slot.cpus, slot.total_cpus, slot.memory);
}

inline void save(Writer& write, const gp::Pool& pool) {
  write(pool.origins, pool.schedds, pool.skipped, std::uint64_t{pool.slots.size()});
  std::unordered_map<const gp::Origin*, std::uint32_t> numbers{{nullptr, 0}};
  for (const auto& origin : pool.origins) numbers.emplace(&origin, numbers.size());
  for (const auto& [name, slot] : pool.slots) write(name, numbers.at(slot.origin), slot);
}

inline void load(Reader& read, gp::Pool& pool) {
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

inline void save(Writer& write, const gp::Entry& entry) {
  write(entry.id, gp::Ad::Attributes(entry.ad.begin(), entry.ad.end()));
}

inline void load(Reader& read, gp::Entry& entry) {
  gp::Ad::Attributes attributes;
  read(entry.id, attributes);
  for (auto& [name, value] : attributes) entry.ad.set(name, std::move(value));
}

// ---- Orders, memory and the gate

void serialize(auto& io, gp::demand::Scope& scope) { io(scope.group, scope.entry); }
void serialize(auto& io, gp::demand::Downtime& down) { io(down.scope, down.start, down.end); }
void serialize(auto& io, gp::demand::Drain& drain) {
  io(drain.scope, drain.level, drain.excess_only, drain.end);
}
void serialize(auto& io, gp::demand::GroupMemory& memory) { io(memory.entries, memory.shapes); }

void serialize(auto& io, gp::demand::EntryMemory& memory) {
  auto& history = memory.history;
  io(history.no_idle_jobs, history.no_slot_in_use, history.no_slots, memory.last_max, memory.matching_shapes,
     memory.shapes_in_error);
}

inline void save(Writer& write, const gp::safety::Reason& reason) {
  write(std::string(reason.rule), std::string(reason.name), reason.source, reason.detail, reason.remedy);
}

inline void load(Reader& read, gp::safety::Reason& reason) {
  static std::mutex mutex;
  static std::set<std::string> words;  // A reason only points at its rule and its name.
  std::string rule;
  std::string name;
  read(rule, name, reason.source, reason.detail, reason.remedy);
  const std::scoped_lock lock(mutex);
  reason.rule = *words.insert(rule).first;
  reason.name = *words.insert(name).first;
}

void serialize(auto& io, gp::records::Outcome& each) {
  io(each.entry, each.idle, each.max, each.proposed, each.permitted, each.margin, each.reasons);
}

}  // namespace cereal
