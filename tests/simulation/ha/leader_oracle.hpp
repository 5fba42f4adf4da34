#pragma once

#include <map>
#include <set>
#include <vector>

#include "simulation/ha/instance.hpp"
#include "simulation/ha/run.hpp"

namespace glidepath::simulation::ha {

/// Judges who leads, writes and removes, by nothing but what reaches the collectors, and when. It shares no
/// code with the election or the gate.
///
/// A write is late if its instance was frozen or cut off between the tool's launch and the write. Nothing can
/// stop such a write, so it makes nobody a leader, and must be undone in time.
class LeaderOracle {
 public:
  using Write = FakeTools::Write;

  LeaderOracle(World& world, Instance& a, Instance& b, Counts& counts)
      : world_(world), pair_{&a, &b}, counts_(counts) {}

  void write_launched(const Instance& writer, const Write& write);
  void write_landed(const Instance& writer, const Write& write);

  /// A service that is neither of the two has overwritten requests.
  void third_wrote(const Collector& collector);

  /// Must be called at each step of a run.
  void look();

  /// The instance that leads at every Factory and has written all requests there, if one does.
  [[nodiscard]] Instance* sole_leader() const;

  /// Whether all requests at this collector are there, and carry this instance's mark.
  [[nodiscard]] bool has_the_requests(const Instance& instance, const Collector& collector) const;

  [[nodiscard]] Count requests_erased() const { return requests_erased_; }
  [[nodiscard]] Instance& peer_of(const Instance& one) const { return *pair_.at(&one == pair_[0] ? 1 : 0); }

 private:
  static constexpr Duration never = -std::chrono::days{1};

  /// What one collector has had from one instance, late writes aside.
  struct Seat {
    Duration claimed_at = never;     // Its latest heartbeat as a candidate or a leader.
    Duration claimed_since = never;  // The heartbeat with which its latest spell as the leader began.
    Duration leads_until =
        never;                  // When its latest heartbeat as the leader was replaced, or will be too old.
    Duration wrote_at = never;  // Its latest request.
  };

  /// The latest unbroken series of writes by a third service.
  struct Intrusion {
    Duration since = never;
    Duration until = never;
  };

  struct LateWrite {
    const Instance* writer;
    const Collector* collector;
    Duration landed_at;
  };

  [[nodiscard]] Seat& seat(const Instance& of, const Collector& at) const { return seats_[{&of, &at}]; }
  [[nodiscard]] bool leads(const Instance& instance, const Collector& at) const;
  void judge_request(const Instance& writer, const Collector& collector);
  void judge_removal(const Instance& writer, const Collector& collector, const Ad& request);
  [[nodiscard]] bool is_stale(const Instance& writer, const Write& beat) const;
  void note_heartbeat(const Instance& writer, const Collector& collector, const Ad& heartbeat);
  [[nodiscard]] bool is_settled(const LateWrite& late);

  World& world_;
  std::array<Instance*, 2> pair_;
  Counts& counts_;
  mutable std::map<std::pair<const Instance*, const Collector*>, Seat> seats_;
  std::map<const Collector*, Intrusion> intrusions_;
  std::set<std::uint64_t> keys_seen_;
  std::vector<LateWrite> late_writes_;
  const Instance* incumbent_ = nullptr;  // It leads everywhere, and has no reason to stop.
  Count requests_erased_ = 0;
};

}  // namespace glidepath::simulation::ha
