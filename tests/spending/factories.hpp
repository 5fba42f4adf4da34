#pragma once

#include "grid/job_pool.hpp"
#include "spending/story.hpp"

namespace glidepath::testing::spending {

/// A glideclient ad.
struct RequestAd {
  Count idle = 0;
  Count max = 0;
  std::optional<Count> removal_margin{};  // Present if queued pilots may be removed.
  Count lease_ends = 0;
  Count expires_at = 0;
};

/// A glidefactoryclient ad.
struct CountsAd {
  Count idle = 0;
  Count running = 0;
  Count held = 0;
  Count requested_idle = 0;
  Count requested_max = 0;
  Count heard_at = 0;
  Count expires_at = 0;
};

/// A model of the Factories, their collectors and their sites' queues. It shares no code with the product.
class Factories {
 public:
  struct Pilot {
    enum class State : std::uint8_t { queued, running, held, ended };

    Count submitted_at = 0;
    Count ready_at = 0;
    Count id = 0;  // In the pool, once it runs.
    State state = State::queued;
    State known = State::queued;  // To the Factory.
  };

  /// One group at one entry.
  struct Client {
    std::optional<RequestAd> request;
    std::optional<CountsAd> counts;
    std::vector<Pilot> pilots;  // Oldest first.

    [[nodiscard]] Count in(Pilot::State state) const {
      return std::ranges::count(pilots, state, &Pilot::state);
    }
    [[nodiscard]] Count known_in(Pilot::State state) const {
      return std::ranges::count(pilots, state, &Pilot::known);
    }
  };

  struct Entry {
    Count factory = 0;
    std::vector<Client> clients{};  // By group.
    Count expires_at = 0;           // Its glidefactory ad.
    Count heard_at = 0;
    bool in_downtime = false;  // By that ad.
  };

  Factories(const Story& story, Chance chance);

  /// One minute: pilots end and start, and each Factory has a cycle.
  void advance_to(Count now, const Troubles& troubles, grid::JobPool& pool);

  [[nodiscard]] std::vector<Entry>& entries() { return entries_; }

  /// From submission to start, of each pilot of the paid tier.
  [[nodiscard]] const std::vector<Count>& paid_delays() const { return paid_delays_; }

 private:
  void work_site(std::size_t entry, const Troubles& troubles, grid::JobPool& pool);
  void expire_ads(Entry& entry, bool all) const;
  void serve(std::size_t entry, bool in_downtime);
  bool act_for(Client& client, std::size_t entry);

  const Story& story_;
  Chance chance_;
  Count now_ = 0;
  std::vector<Entry> entries_;
  std::vector<Count> paid_delays_;
};

}  // namespace glidepath::testing::spending
