#pragma once

#include <span>
#include <vector>

#include "demand/packing/need.hpp"

namespace glidepath::demand::packing {

/// How a need stands with the tiers and groups that come after.
struct Urgency {
  bool may_pass_on = false;  // To one of them, so it matters which pilots can be counted on.
  bool is_overdue = false;   // Its jobs have waited an `after`, or what stands for it.
  bool is_late = false;      // Some have waited half as long.
};

/// Plans pilots for one kind of job after another, and lets later kinds use what earlier ones leave of them.
class Packer {
 public:
  /// `room` is how many pilots the limits allow at all entries together. With no `eagerness`, it does not
  /// hedge.
  Packer(std::span<EntrySupply> entries, Count room, std::optional<double> eagerness, UnixTime now,
         Seconds patience);

  /// Asks for pilots, whatever the jobs, until the entry has `planned`.
  void plan_at_least(std::size_t entry, Count planned);

  void plan_for(const Need& need, Urgency urgency);

  /// If more were planned than there is room for, takes pilots from the needs that have most.
  void share_the_room();

  /// Likewise for one entry.
  void cut_to(std::size_t entry, Count planned);

  /// For each call of `plan_for`, the places for its jobs in pilots that are counted on.
  [[nodiscard]] std::vector<double> places_to_count_on() const;
  [[nodiscard]] Count pilots_to_count_on() const;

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

  /// What one need has in a pilot of its own, or in the spare room of others'.
  struct Places {
    std::size_t entry;
    double counted_on = 0;
  };

  struct Provision {
    std::vector<Places> pilots{}, spare{};
  };

  enum class Pass : std::uint8_t {
    usual,
    last_resort,  // A slow entry is asked for more than it is trusted with, for jobs that have nowhere else.
    dependable,   // Only pilots that are counted on, until those would run the waiting jobs.
  };

  /// The need that is being planned for.
  struct Task {
    const Need& need;
    Count jobs;
    double left;            // Less each place, by its credit.
    double places = 0;      // Found so far, each counted in full.
    double counted_on = 0;  // Those of them in pilots that are.
    Count pilots = 0;
    bool is_wary = false;  // It counts only on the room that entries have shown.

    [[nodiscard]] bool counts_on(const EntrySupply& entry, Count nth_pilot) const {
      return nth_pilot <= entry.counted_on && (!is_wary || nth_pilot <= entry.shown_room);
    }
  };

  void use_spare_room(Task& task);
  void add_pilots(Task& task, Pass pass);
  void press_all_entries(const Task& task, double jobs);
  void add_probes(const Task& task);
  Count add_pilot(std::size_t entry, const PilotVariant& pilot, const JobSize& job, Count jobs);
  double give(Task& task, std::size_t entry, double places, double credit);
  void drop_a_pilot(std::size_t entry);
  void keep(std::size_t entry, const Spare& spare);

  [[nodiscard]] double trust_in(const EntrySupply& entry) const;
  [[nodiscard]] bool is_short(const Task& task, Pass pass, double enough) const;

  /// The share of a job that counts as provided for by a place in the entry's next pilot.
  [[nodiscard]] double credit_of_next(const EntrySupply& entry) const;
  [[nodiscard]] double cost_of_next(const Prospect& prospect, const Task& task) const;

  std::span<EntrySupply> entries_;
  Count room_;
  std::optional<double> eagerness_;
  UnixTime now_;
  Seconds patience_;
  std::vector<Queue> queues_;
  std::vector<Spares> spares_;            // By entry.
  std::vector<Count> dropped_;            // Likewise.
  std::vector<Provision> provisions_{1};  // For each need. The first has the pilots that are for none.
};

}  // namespace glidepath::demand::packing
