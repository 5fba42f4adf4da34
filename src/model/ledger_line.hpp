#pragma once

#include <optional>
#include <string>

#include "model/factory.hpp"
#include "model/tier_terms.hpp"

/// The arithmetic of docs/reference/budgets.md. Spans of time are in seconds.
namespace glidepath {

/// The delays between us and a Factory that a ledger allows for.
struct FactoryDelays {
  explicit FactoryDelays(const config::Config& config);

  static constexpr double ad_lifetime = 30 * 60;  // At a collector, with its sweep.
  static constexpr double pass = 5 * 60;          // From reading a request to submitting for it.
  static constexpr double between_counts = 10 * 60;

  double write_ahead;  // For how long after a cycle its stored ledger lets requests be sent.
  double acting;       // For how long after a cycle its requests can bring pilots.
  double usual_gap;    // Between two counts, as we see them.
};

struct FactoryCount {
  Count idle = 0;
  Count running = 0;
  Count held = 0;
  UnixTime heard_at = 0;

  bool operator==(const FactoryCount&) const = default;
};

/// What a Factory's collector shows of one group at one entry.
struct FactoryReport {
  FactoryReport(const FactoryAds& ads, const std::string& client, const std::string& entry);

  bool offers_entry = false;
  bool ignores_us = false;  // It offers the entry, and has no ad on the group there.
  std::optional<FactoryCount> count;
  bool is_frozen = false;  // A Factory stops updating the count of a client that has no request.
  Count asking_max = 0;    // Of the requests that it holds, if they ask for pilots.
};

/// What one group's pilots at one entry can still cost. It knows no pilot's age and reads nothing from the
/// pool, so it holds for pilots that never join, and while the pool cannot be read.
struct LedgerLine {
  std::string tier{};
  std::optional<double> price{};
  std::optional<double> cores{};
  double queueing = 0;
  double life = 0;
  double life_holds_for = 0;  // Pilots keep the walltime that they were submitted with.

  std::optional<FactoryCount> count{};  // The latest.
  bool is_counted = false;              // Whether the Factory still gives one.
  double count_age = 0;
  double quiet = 0;  // The last part of that, in which no request could act.

  // The maximums of requests that ask for pilots.
  Count asked = 0;         // In the latest cycle.
  Count standing = 0;      // The highest that the collector may hold now,
  Count since_count = 0;   // or may have held since the latest count,
  Count before_count = 0;  // or before it: a Factory counts first, and then submits.
  Count unanswered = 0;    // The highest that lapsed at a Factory which has never given a count.
  double acts_for = 0;

  // In pilot-seconds.
  double reserved = 0;  // No less than all running that has not been charged.
  double doubt = 0;     // The part of that which may lie in the past.
  double charged = 0;   // Since the latest count.

  /// The most pilots that there can be, which `max_cores` limits.
  [[nodiscard]] Count seats() const;

  /// The same for a budget, which allows for counts that came and went while we were away.
  [[nodiscard]] Count paid_seats() const { return std::max(seats(), unanswered); }

  [[nodiscard]] FactoryCount pilots() const { return count.value_or(FactoryCount{}); }
  [[nodiscard]] bool is_empty() const { return paid_seats() == 0; }

  /// Even a pilot that was submitted at the last moment, and waited longest, has ended.
  [[nodiscard]] bool has_outlived_its_pilots() const { return quiet > queueing + life; }

  [[nodiscard]] double cost_of(double pilot_seconds) const {
    return pilot_seconds / 3600 * price.value_or(0);
  }

  /// What the terms leave unknown stays as it was.
  void follow(const std::string& tier_name, const TierTerms& terms);

  /// Notes a request for pilots with this maximum.
  void ask(Count max, const FactoryDelays& delays);

  /// Notes the requests and the pilots that another ledger has for the same place.
  void allow_for(const LedgerLine& other);

  // These two return the pilot-seconds to charge.
  double let_pass(double seconds);
  double observe(const FactoryReport& report, const FactoryDelays& delays);

 private:
  void allow_for(Count max, const FactoryDelays& delays);
  [[nodiscard]] double owed_until(const FactoryCount& next, const FactoryDelays& delays) const;
  void take_silence();
  double take_count(const FactoryCount& next, const FactoryDelays& delays);
};

}  // namespace glidepath
