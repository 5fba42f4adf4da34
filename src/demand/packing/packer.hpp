#pragma once

#include <span>
#include <vector>

#include "demand/packing/entry_supply.hpp"

namespace glidepath::demand::packing {

/// One kind of job, and how many of it still need room.
struct Need {
  const JobKind* kind;
  EntrySet entries;  // Where it may be placed.
  double jobs;
};

void fill_free_slots(Need& need, std::span<EntrySupply> entries, SlotMatcher& matcher);

/// Plans pilots for one kind of job after another, and lets later kinds use what earlier ones leave of them.
class Packer {
 public:
  /// `room` is how many pilots the limits allow at all entries together.
  Packer(std::span<EntrySupply> entries, Count room, double eagerness);

  /// Asks for pilots, whatever the jobs, until the entry has `planned`.
  void plan_at_least(EntrySupply& entry, Count planned);

  void plan_for(Need need);

 private:
  /// Slots of planned pilots that have the same room left.
  struct Spare {
    Room room;
    Count slots;
    double credit;  // The sum of `credit_of_next` for each, as it was when that pilot was planned.
  };

  struct Spares {
    std::vector<Spare> all;
    LargestRooms largest;
  };

  /// One batch queue.
  struct Queue {
    Count planned = 0;
    Count given = 0;  // Jobs of the present kind.
  };

  void use_spare_room(Need& need, Count jobs);
  void add_pilots(Need& need, Count jobs);
  void try_unknown_size(const Need& need);
  Count add_pilot(std::size_t entry, const JobSize& job, Count jobs);
  void keep(std::size_t entry, const Spare& spare);

  [[nodiscard]] bool has_room(const EntrySupply& entry) const {
    return room_ > 0 && entry.planned < entry.most;
  }

  /// The share of a job that counts as provided for by a place in the entry's next pilot.
  [[nodiscard]] double credit_of_next(const EntrySupply& entry) const;
  [[nodiscard]] double cost_of_next(const EntrySupply& entry, const JobSize& job, Count jobs) const;

  std::span<EntrySupply> entries_;
  Count room_;
  double eagerness_;
  std::vector<Queue> queues_;
  std::vector<Spares> spares_;  // By entry.
};

}  // namespace glidepath::demand::packing
