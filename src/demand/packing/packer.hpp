#pragma once

#include <span>
#include <vector>

#include "demand/packing/site.hpp"

namespace glidepath::demand::packing {

/// One kind of job, and how many of it still need room.
struct Need {
  const JobKind* kind;
  EntrySet entries;  // Where it may be placed.
  double jobs;
};

void fill_free_slots(Need& need, std::span<Site> sites, SlotMatcher& matcher);

/// Plans pilots for one kind of job after another, and lets later kinds use what earlier ones leave of them.
class Packer {
 public:
  /// `room` is for the pilots of all sites together.
  Packer(std::span<Site> sites, Count room, double eagerness);

  /// Asks for pilots, whatever the jobs, until the site has `planned`.
  void plan_at_least(Site& site, Count planned);

  void plan_for(Need need);

 private:
  /// Slots of planned pilots that have the same room left.
  struct Spare {
    Room room;
    Count slots;
    double credit;  // The sum of theirs.
  };

  struct Spares {
    std::vector<Spare> all;
    LargestRooms largest;
  };

  struct Queue {
    Count planned = 0;
    Count given = 0;  // Jobs of the present kind.
  };

  void use_spare_room(Need& need, Count jobs);
  void add_pilots(Need& need, Count jobs);
  void try_unknown_size(const Need& need);
  Count add_pilot(std::size_t site, const JobSize& job, Count jobs);
  void keep(std::size_t site, const Spare& spare);

  [[nodiscard]] bool has_room(const Site& site) const { return room_ > 0 && site.planned < site.most; }
  [[nodiscard]] double credit_of_next(const Site& site) const;
  [[nodiscard]] double cost_of_next(const Site& site, const JobSize& job, Count jobs) const;

  std::span<Site> sites_;
  Count room_;
  double eagerness_;
  std::vector<Queue> queues_;
  std::vector<Spares> spares_;  // By site.
};

}  // namespace glidepath::demand::packing
