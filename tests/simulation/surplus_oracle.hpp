#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "simulation/circumstances.hpp"
#include "simulation/model.hpp"

namespace glidepath::simulation {

/// Judges every removal but a drain's under R11 and R12, by the counts that the Factories have published.
class SurplusOracle {
 public:
  /// The service may act on a count that is up to `notice` old.
  SurplusOracle(const Model& model, const Settings& settings, const Circumstances& service, Duration notice)
      : model_(model), settings_(settings), service_(service), notice_(notice) {}

  /// Must be called at each whole second.
  void look();

  /// After a fault nobody can tell from outside who holds a turn, since one may have been given and not
  /// shown.
  void fault_began();

  void request_sent(const Ad& request, const std::string& level);

  [[nodiscard]] Count turns_judged() const { return turns_judged_; }

 private:
  /// One group at one entry.
  struct Client {
    std::deque<std::optional<Count>>
        queued;  // At each of the last seconds. Nothing where no count was given.
    Count requested = 0;
    Duration surplus_at{};  // When it last may have had one.
    bool may_hold_turn = false;
  };

  void check_own_surplus(const Ad& request, const Client& client) const;
  void check_turn(const Ad& request, Client& client);

  const Model& model_;
  const Settings& settings_;
  const Circumstances& service_;
  Duration notice_;
  std::map<std::string, Client> clients_;  // By entry and client name.
  Duration two_groups_since_{};
  std::optional<Duration> last_turn_;
  Count turns_judged_ = 0;
};

}  // namespace glidepath::simulation
