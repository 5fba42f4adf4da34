#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "report/status_report.hpp"
#include "simulation/circumstances.hpp"
#include "simulation/model.hpp"

namespace glidepath::simulation {

/// Judges what the status shows by what is true in the model. Of the report it knows only the fields.
///
/// A cycle's figures are some seconds old when it ends. So each must lie within what its parts have been
/// over that time, which is a single value unless the model has just changed.
class StatusOracle {
 public:
  StatusOracle(const Model& model, const Settings& settings, const Circumstances& service)
      : model_(model), settings_(settings), service_(service) {}

  /// Must be called at each whole second, which is when facts change.
  void look();

  void judge(const report::StatusReport& status);

  /// A fault has begun, which may keep the service from watching the sites.
  void disturb() { useless_since_.clear(); }

  [[nodiscard]] Count exact_figures_judged() const { return exact_figures_judged_; }
  [[nodiscard]] Count unserved_moments_judged() const { return unserved_moments_judged_; }

 private:
  struct Range {
    Count least = 0;
    Count most = 0;

    Range& operator+=(const Range& more) { return *this = {least + more.least, most + more.most}; }
  };

  /// The model's counts by name. One that is left out is 0.
  struct Moment {
    Duration time;
    std::map<std::string, Count> counts{};
  };

  [[nodiscard]] Duration now() const { return model_.timeline.now(); }
  [[nodiscard]] Duration oldest_answer() const;
  [[nodiscard]] Duration notice() const;
  [[nodiscard]] bool is_used(const Site& site) const;
  [[nodiscard]] Count asked_of(const Site& site, const std::string& client) const;
  [[nodiscard]] bool delivers(const Site& site, const std::string& client) const;
  [[nodiscard]] std::optional<std::string> why_unserved() const;
  [[nodiscard]] Range range_of(const std::string& name) const;
  [[nodiscard]] Range sum_over_schedds(const std::string& what) const;
  [[nodiscard]] Range sum_over_sites(const std::string& what, const std::string& client) const;

  void note_useless(const Site& site, const std::string& client);
  void expect(const std::string& figure, std::optional<Count> shown, bool is_lower_bound, Range truth);
  void expect_only_briefly(const std::string& falsehood, bool is_shown, const std::string& detail);
  void judge_group(const report::GroupReport& group);
  void judge_row(const report::GroupReport& group, const report::EntryReport& row);
  void judge_verdicts(const report::JobsSummary& jobs);

  const Model& model_;
  const Settings& settings_;
  const Circumstances& service_;
  std::deque<Moment> moments_;  // From before the answers of the cycle that is shown.
  Count cycle_ = 0;
  Duration last_judged_{};
  std::map<std::string, Duration> useless_since_;  // By entry and client.
  std::map<std::string, Duration> shown_since_;    // By falsehood.
  std::map<std::string, Duration> still_shown_;    // The same, as the present judgement finds them.
  Count exact_figures_judged_ = 0;
  Count unserved_moments_judged_ = 0;
};

}  // namespace glidepath::simulation
