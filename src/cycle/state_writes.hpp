#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cycle/saved_state.hpp"

namespace glidepath::cycle {

/// Decides what is written to the store, one write at a time.
///
/// A change to the operators' orders is made on a copy, and takes effect only when that copy is stored. So
/// whatever `status` shows of them is what the next start will find.
class StateWrites {
 public:
  struct Change {
    std::function<Result<std::string>(State&)> make;  // Changes nothing if it fails.
    std::function<void(const std::string&)> on_stored{};
    std::function<void(Result<std::string>)> reply{};  // Called once, early if the store is slow.
  };

  /// Asks for the state to be written as it is.
  void request() { requested_ = true; }
  void add(Change change);

  /// What to write now, unless a write is under way or none is wanted.
  std::optional<State> begin(const State& current);

  void end(const SourceResult<>& outcome, State& current);

  /// Answers all who wait. Changes that are not on their way yet are dropped, now and until the write ends.
  void overdue();

  [[nodiscard]] bool has_changes() const { return !waiting_.empty() || !written_.empty(); }

 private:
  bool requested_ = false;
  bool overdue_ = false;
  std::vector<Change> waiting_;
  std::optional<State> writing_;  // Only its orders.
  std::vector<std::pair<Change, std::string>> written_;
};

}  // namespace glidepath::cycle
