#include "model/policy_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>

namespace glidepath {
namespace {

// Released names: they are in state.json and in records.
void entry_fields(auto& learned, auto io) {
  io("nodes", learned.nodes);
  io("newest_start", learned.newest_start);
  io("waited", learned.seconds_without_a_join);
  io("lost", learned.lost_pilots);
  io("missing", learned.fewest_missing);
  io("missing_for", learned.seconds_missing);
  io("not_joining_for", learned.seconds_not_joining);
  io("held_until", learned.held_until);
  io("slot_cpus", learned.last_pilot.cpus);
  io("slot_memory", learned.last_pilot.memory);
  io("slot_gpus", learned.last_pilot.gpus);
  io("slot_disk", learned.last_pilot.disk);
  io("slots", learned.last_pilot.slots);
  io("slot_is_static", learned.last_pilot.is_static);
  io("slot_seen_at", learned.last_pilot.seen_at);
  for (auto& [kind, passed] : learned.passed_over) {
    const auto prefix = fmt::format("passed/{:x}/", kind);
    io(prefix + "slot", passed.slot);
    io(prefix + "cycles", passed.cycles);
    io(prefix + "until", passed.refused_until);
    io(prefix + "running", passed.running);
  }
}

void group_fields(auto& learned, auto io) {
  io("seen_at", learned.seen_at);
  io("group_pilots", learned.group_pilots);
  io("frontend_pilots", learned.frontend_pilots);
  io("global_pilots", learned.global_pilots);
  for (auto& [id, stream] : learned.streams) {
    const auto [shape, memory, gpus] = id;
    const auto prefix = fmt::format("{:x}.{}.{}/", shape, memory, gpus);
    io(prefix + "jobs", stream.jobs);
    io(prefix + "arrivals", stream.arrivals);
    io(prefix + "endings", stream.endings);
  }
}

/// An absent name reads as zero, so zeros are left out. A stream's length is kept, to show that it exists.
auto writer_to(NamedNumbers& numbers) {
  return [&](std::string_view name, auto value) {
    if (value != 0 || name.ends_with("/jobs")) numbers.emplace(name, static_cast<double>(value));
  };
}

/// Keeps each number in range, whatever an edited file holds.
auto reader_of(const NamedNumbers& numbers) {
  return [&]<class T>(std::string_view name, T& value) {
    if (const auto found = numbers.find(name); found != numbers.end() && std::isfinite(found->second))
      value = static_cast<T>(std::clamp(found->second, 0.0, 1e15));
  };
}

}  // namespace

NamedNumbers to_numbers(const LearnedOfEntry& learned) {
  NamedNumbers numbers;
  entry_fields(learned, writer_to(numbers));
  return numbers;
}

NamedNumbers to_numbers(const LearnedOfGroup& learned) {
  NamedNumbers numbers;
  group_fields(learned, writer_to(numbers));
  return numbers;
}

void from_numbers(const NamedNumbers& numbers, LearnedOfEntry& learned) {
  for (const auto& [name, number] : numbers) {
    if (std::uint64_t kind = 0; std::sscanf(name.c_str(), "passed/%" SCNx64, &kind) == 1)
      learned.passed_over.try_emplace(kind);
  }
  entry_fields(learned, reader_of(numbers));
}

void from_numbers(const NamedNumbers& numbers, LearnedOfGroup& learned) {
  for (const auto& [name, number] : numbers) {
    JobStreamId id;
    auto& [shape, memory, gpus] = id;
    if (std::sscanf(name.c_str(), "%" SCNx64 ".%4d.%" SCNd64, &shape, &memory, &gpus) == 3)
      learned.streams.try_emplace(id);
  }
  group_fields(learned, reader_of(numbers));
}

}  // namespace glidepath
