#pragma once

#include <span>
#include <vector>

#include "demand/packing/need.hpp"

namespace glidepath::demand::packing {

/// Joins needs that differ only a little in size. Each need is hedged, so many small ones would ask for too
/// much.
std::vector<Need> joined_where_alike(std::vector<Need> needs);

/// Plans pilots for one kind of job after another, and lets later kinds use what earlier ones leave of them.
class Packer {
 public:
  /// `room` is how many pilots the limits allow at all entries together.
  Packer(std::span<EntrySupply> entries, Count room, double eagerness, UnixTime now, Seconds patience);

  /// Asks for pilots, whatever the jobs, until the entry has `planned`.
  void plan_at_least(std::size_t entry, Count planned);

  void plan_for(const Need& need);

  /// If more were planned than there is room for, takes pilots from the needs that have most.
  void share_the_room();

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
    double given = 0;  // Jobs of the present need.
  };

  /// The need that is being planned for.
  struct Task {
    const Need& need;
    Count jobs;
    double left;        // Less each place, by its credit.
    double places = 0;  // Found so far, each counted in full.
    Count pilots = 0;
  };

  void use_spare_room(Task& task);
  void add_pilots(Task& task, bool as_a_last_resort);
  void add_probes(const Task& task);
  Count add_pilot(std::size_t entry, const PilotVariant& pilot, const JobSize& job, Count jobs);
  void give(Task& task, std::size_t entry, double places, double credit);
  void keep(std::size_t entry, const Spare& spare);

  /// The share of a job that counts as provided for by a place in the entry's next pilot.
  [[nodiscard]] double credit_of_next(const EntrySupply& entry) const;
  [[nodiscard]] double cost_of_next(const Prospect& prospect, const Task& task) const;

  std::span<EntrySupply> entries_;
  Count room_;
  double eagerness_;
  UnixTime now_;
  Seconds patience_;
  std::vector<Queue> queues_;
  std::vector<Spares> spares_;                        // By entry.
  std::vector<std::vector<std::size_t>> planned_{1};  // For each need, the entry of each pilot.
};

}  // namespace glidepath::demand::packing
