#include "demand/packing/pilot_size.hpp"

#include "demand/packing/learned.hpp"

namespace glidepath::demand::packing {
namespace {

/// A site may get larger nodes, and jobs that did not fit would never ask for the pilot that shows it.
constexpr UnixTime size_is_forgotten_after = 24 * 3600;

/// One node of a pilot that has joined.
struct SeenNode {
  Resources slot;
  Count slots;
  bool is_static;
  UnixTime at;
};

std::optional<SeenNode> seen_node(const Joined& joined, UnixTime now, const PolicyMemory& before) {
  if (const auto& slot = joined.largest_slot; slot.cpus >= 1) {
    const auto slots =
        std::llround(joined.cpus / slot.cpus / static_cast<double>(std::max<Count>(joined.nodes, 1)));
    return SeenNode{slot, std::max<Count>(slots, 1), !joined.divisible, now};
  }
  const auto at = recall_count(before, "slot_seen_at");
  if (at == 0 || now - at > size_is_forgotten_after) return std::nullopt;
  const auto amount = [&](std::string_view name) { return static_cast<double>(recall_count(before, name)); };
  return SeenNode{
      {std::max(amount("slot_cpus"), 1.0), amount("slot_memory"), amount("slot_gpus"), amount("slot_disk")},
      std::max<Count>(recall_count(before, "slots"), 1),
      before.contains("slot_is_static"),
      at};
}

void remember_node(PolicyMemory& memory, const SeenNode& node) {
  remember(memory, "slot_cpus", node.slot.cpus);
  remember(memory, "slot_memory", node.slot.memory);
  remember(memory, "slot_gpus", node.slot.gpus);
  remember(memory, "slot_disk", node.slot.disk);
  remember(memory, "slots", node.slots);
  remember(memory, "slot_is_static", node.is_static ? 1 : 0);
  remember(memory, "slot_seen_at", node.at);
}

}  // namespace

PilotSize pilot_size(const Ad& entry, const Joined& joined, UnixTime now, const PolicyMemory& before,
                     PolicyMemory& after) {
  const StatedSize stated(entry);
  const auto life = positive_number(entry["GLIDEIN_Max_Walltime"]).value_or(unknown_amount);
  const auto seen = seen_node(joined, now, before);
  if (!seen)
    return {.slot = stated.assumed, .slots = nodes_of(entry), .at_most = stated.at_most, .life = life};

  remember_node(after, *seen);
  Room slot{.free = seen->slot, .divisible = !seen->is_static};
  for (auto* amount : {&slot.free.memory, &slot.free.disk}) *amount = *amount > 0 ? *amount : unknown_amount;
  // The ad is newer than any pilot, but does not say how a node is cut into several slots.
  if (seen->slots == 1) {
    slot.free.cpus = std::max(stated.cpus.value_or(0), slot.free.cpus);  // A parameter may override the ad.
    slot.free.memory = stated.memory.value_or(slot.free.memory);
    if (stated.gpus && *stated.gpus != unknown_amount) slot.free.gpus = *stated.gpus;
  }
  return {.slot = slot, .slots = seen->slots * nodes_of(entry), .at_most = slot, .life = life};
}

}  // namespace glidepath::demand::packing
