#pragma once

#include "cycle/controller.hpp"
#include "demand/match_index.hpp"
#include "planner/snapshots.hpp"
#include "spending/factories.hpp"

namespace glidepath::testing::spending {

/// The part of the configuration that a story decides.
std::string settings_of(const Story& story);

/// The product's controller, with its planner, gate and ledger. This stands in for the actors and the disk.
class Frontend {
 public:
  Frontend(const Story& story, const GridView& view, Factories& factories, Chance chance);

  /// The ages, in minutes, by which it tells idle jobs apart.
  [[nodiscard]] std::vector<Count> waits() const;

  /// One minute, in which it may start, have a cycle or end. Only its operator sees the period's `bill`.
  void live(const GridView& view, const Troubles& troubles, double bill);

 private:
  /// All that a kill loses.
  struct Process {
    cycle::Controller controller;
    std::vector<demand::MatchCache> caches;
    Count next_cycle = 0;
    std::optional<cycle::State> writing{};
    bool awaits_order = false;
  };

  void start();
  void state_spent(double bill);
  void run_cycle(const GridView& view, bool is_last);
  void read(const GridView& view);
  [[nodiscard]] SourceResult<safety::SourceReply> read_pool(const GridView& view);
  [[nodiscard]] SourceResult<safety::SourceReply> read_factory(Count factory) const;
  [[nodiscard]] bool reaches(Count factory) const;
  void publish(const Decisions& decisions, Count factory);
  void change_requests(const std::function<void(std::optional<RequestAd>&)>& change);
  void revoke_if_due();
  void store();

  const Story& story_;
  Factories& factories_;
  Chance chance_;
  config::ConfigPtr config_;
  GridSnapshots snapshots_;

  Count minute_ = 0;
  Now now_;
  const Troubles* troubles_ = nullptr;
  std::optional<Process> process_;
  bool owes_a_figure_ = false;

  // The two files. They are encoded only for a start, since that is slow.
  std::optional<cycle::State> stored_;
  LedgerPtr ledger_;
};

}  // namespace glidepath::testing::spending
