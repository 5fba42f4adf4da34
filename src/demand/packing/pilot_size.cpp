#include "demand/packing/pilot_size.hpp"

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

std::optional<SeenNode> seen_node(const JoinedPilots& joined, UnixTime now, const LastPilot& last) {
  if (const auto& slot = joined.largest_slot; slot.cpus >= 1) {
    const auto slots =
        std::llround(joined.cpus / slot.cpus / static_cast<double>(std::max<Count>(joined.nodes, 1)));
    return SeenNode{slot, std::max<Count>(slots, 1), !joined.divisible, now};
  }
  if (last.seen_at == 0 || now - last.seen_at > size_is_forgotten_after) return std::nullopt;
  return SeenNode{
      {std::max(double(last.cpus), 1.0), double(last.memory), double(last.gpus), double(last.disk)},
      std::max<Count>(last.slots, 1),
      last.is_static,
      last.seen_at};
}

}  // namespace

PilotSize pilot_size(const Ad& entry, const JoinedPilots& joined, UnixTime now, const LearnedOfEntry& before,
                     LearnedOfEntry& after) {
  const StatedSize stated(entry);
  const auto life = positive_number(entry["GLIDEIN_Max_Walltime"]).value_or(unknown_amount);
  const auto seen = seen_node(joined, now, before.last_pilot);
  if (!seen)
    return {.slot = stated.assumed, .slots = nodes_of(entry), .at_most = stated.at_most, .life = life};

  const auto whole = [](double amount) { return static_cast<Count>(std::min(amount, 1e15)); };
  const auto& [cpus, memory, gpus, disk] = seen->slot;
  after.last_pilot = {whole(cpus), whole(memory),   whole(gpus), whole(disk),
                      seen->slots, seen->is_static, seen->at};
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
