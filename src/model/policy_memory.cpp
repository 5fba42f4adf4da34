#include "model/policy_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>

namespace glidepath {
namespace {

/// A list has its length under `name`, and its items under `name/0/` and so on.
void list_fields(auto& list, const std::string& name, auto io, auto item_fields) {
  constexpr std::size_t longest = 64;
  auto length = list.size();
  io(name, length);
  if constexpr (requires { list.resize(0); }) list.resize(std::min(length, longest));
  for (std::size_t i = 0; i < list.size(); ++i) item_fields(list[i], fmt::format("{}/{}/", name, i));
}

void size_fields(auto& pilot, const std::string& prefix, auto io) {
  io(prefix + "slot_cpus", pilot.size.cpus);
  io(prefix + "slot_memory", pilot.size.memory);
  io(prefix + "slot_gpus", pilot.size.gpus);
  io(prefix + "slot_disk", pilot.size.disk);
  io(prefix + "slots", pilot.slots);
  io(prefix + "slot_is_static", pilot.is_static);
}

void congestion_fields(auto& congestion, auto io) {
  io("queue/seen_at", congestion.seen_at);
  io("queue/wanted", congestion.wanted);
  io("queue/pilots", congestion.pilots);
  io("queue/newest_start", congestion.newest_start);
  io("queue/full_at", congestion.full_at);
  io("queue/full_for", congestion.seconds_full);
  io("trial/wanted", congestion.trial.wanted);
  io("trial/pilots", congestion.trial.pilots);
  io("trial/joined", congestion.trial.startds_joined);
  io("trial/seconds", congestion.trial.seconds);
}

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
  io("asked", learned.was_asked);
  io("not_submitted_for", learned.seconds_not_submitted);
  io("usual_delay", learned.usual_delay);
  io("needed_at", learned.needed_at);
  io("slot_seen_at", learned.pilots.newest_at);
  io("pilots_seen", learned.pilots.count);
  io("settings", learned.pilots.settings);
  io("settings_since", learned.pilots.settings_since);
  congestion_fields(learned.congestion, io);
  list_fields(learned.pilots.tags, "tags", io, [&](auto& tag, const std::string& name) { io(name, tag); });
  list_fields(learned.pilots.templates, "templates", io, [&](auto& pilot, const std::string& prefix) {
    io(prefix + "ad", pilot.ad);
    io(prefix + "weight", pilot.weight);
    size_fields(pilot, prefix, io);
  });
  for (auto& [slot, passed] : learned.passed_over) {
    io(fmt::format("free/{:x}/cycles", slot), passed.cycles);
    io(fmt::format("free/{:x}/cpus", slot), passed.free_cpus);
  }
  for (auto& [kind, refusal] : learned.refusals) {
    io(fmt::format("passed/{:x}/until", kind), refusal.until);
    io(fmt::format("passed/{:x}/running", kind), refusal.running);
  }
}

void group_fields(auto& learned, auto io) {
  io("seen_at", learned.seen_at);
  io("group_pilots", learned.group_pilots);
  io("frontend_pilots", learned.frontend_pilots);
  io("global_pilots", learned.global_pilots);
  io("first_rank", learned.first_rank);
  io("factory_unseen_since", learned.factory_unseen_since);
  for (auto& [id, stream] : learned.streams) {
    const auto [shape, memory, gpus] = id;
    const auto prefix = fmt::format("{:x}.{}.{}/", shape, memory, gpus);
    io(prefix + "jobs", stream.jobs);
    io(prefix + "arrivals", stream.arrivals);
    io(prefix + "endings", stream.endings);
    list_fields(stream.usual, prefix + "usual", io, [&](auto& arrivals, const std::string& item) {
      io(item + "ad", arrivals.ad);
      io(item + "idle", arrivals.idle);
      io(item + "weight", arrivals.weight);
    });
  }
}

/// An absent name reads as zero, so zeros are left out. A stream's length is kept, to show that it exists.
auto writer_to(NamedNumbers& numbers, AdTable& ads) {
  return [&]<class T>(std::string_view name, const T& value) {
    if constexpr (std::same_as<T, RawAdPtr>) {
      if (value) numbers.emplace(name, ads.number_of(value));
    } else if (value != 0 || name.ends_with("/jobs")) {
      numbers.emplace(name, static_cast<double>(value));
    }
  };
}

/// Keeps each number in range, whatever an edited file holds.
auto reader_of(const NamedNumbers& numbers, const AdTable& ads) {
  return [&]<class T>(std::string_view name, T& value) {
    const auto found = numbers.find(name);
    if (found == numbers.end() || !std::isfinite(found->second)) return;
    const auto number = std::clamp(found->second, 0.0, 1e15);
    if constexpr (std::same_as<T, RawAdPtr>) {
      value = ads.at(static_cast<std::size_t>(number));
    } else {
      value = static_cast<T>(number);
    }
  };
}

/// An entry then had one pilot's size, and watched one free slot for each kind of job.
void read_before_format_4(const NamedNumbers& numbers, auto read, LearnedOfEntry& learned) {
  if (numbers.contains("slot_cpus")) {
    size_fields(learned.pilots.templates.emplace_back(PilotTemplate{.weight = 1}), "", read);
    learned.pilots.count = 1;
  }
  for (const auto& [name, number] : numbers) {
    if (!name.starts_with("passed/") || !name.ends_with("/slot")) continue;
    std::uint64_t slot = 0;
    read(name, slot);
    read(name.substr(0, name.rfind('/')) + "/cycles", learned.passed_over[slot].cycles);
  }
}

}  // namespace

NamedNumbers to_numbers(const LearnedOfEntry& learned, AdTable& ads) {
  NamedNumbers numbers;
  entry_fields(learned, writer_to(numbers, ads));
  return numbers;
}

NamedNumbers to_numbers(const LearnedOfGroup& learned, AdTable& ads) {
  NamedNumbers numbers;
  group_fields(learned, writer_to(numbers, ads));
  return numbers;
}

void from_numbers(const NamedNumbers& numbers, const AdTable& ads, LearnedOfEntry& learned) {
  for (const auto& [name, number] : numbers) {
    std::uint64_t id = 0;
    if (std::sscanf(name.c_str(), "free/%" SCNx64, &id) == 1) learned.passed_over.try_emplace(id);
    if (std::sscanf(name.c_str(), "passed/%" SCNx64, &id) == 1 && name.ends_with("/until"))
      learned.refusals.try_emplace(id);
  }
  entry_fields(learned, reader_of(numbers, ads));
  read_before_format_4(numbers, reader_of(numbers, ads), learned);
}

void from_numbers(const NamedNumbers& numbers, const AdTable& ads, LearnedOfGroup& learned) {
  for (const auto& [name, number] : numbers) {
    JobStreamId id;
    auto& [shape, memory, gpus] = id;
    if (std::sscanf(name.c_str(), "%" SCNx64 ".%4d.%" SCNd64, &shape, &memory, &gpus) == 3)
      learned.streams.try_emplace(id);
  }
  group_fields(learned, reader_of(numbers, ads));
}

}  // namespace glidepath
