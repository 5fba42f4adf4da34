#pragma once

#include <map>
#include <optional>
#include <random>
#include <set>
#include <variant>
#include <vector>

#include "model/failure.hpp"
#include "model/reason.hpp"
#include "model/snapshot.hpp"
#include "model/source.hpp"

namespace glidepath::safety {

using SourceReply = std::variant<std::monostate, PoolPtr, QueuePtr, FactoryAdsPtr>;

/// The latest word from one source: a proven answer, a failure, or nothing yet.
struct SourceStatus {
  struct Proof {
    Instant asked;  // The answer is at least this fresh.
    SourceReply snapshot;
  };

  std::variant<std::monostate, Proof, Failure> latest;
  bool ignored = false;
  int failures_in_a_row = 0;
  Instant retry_at{};

  [[nodiscard]] const Proof* proof() const { return std::get_if<Proof>(&latest); }

  /// A young pool collector has both: its answer serves for growth, and its failure closes the gate.
  [[nodiscard]] const Failure* failure() const;

  [[nodiscard]] bool healthy() const { return proof() != nullptr && failure() == nullptr; }
};

/// Doubles from `interval` up to five times that, less up to half at random.
Duration backoff(int failures_in_a_row, Duration interval, std::mt19937_64& random);

/// How every source stands. A failure replaces the previous answer, so nothing can plan on both.
class Health {
 public:
  /// Adds sources that are new, with no answer yet, and drops those not named.
  void expect(const std::set<SourceId>& sources);

  /// Takes back every answer and failure, as when the questions have changed.
  void forget_answers();

  /// Sets aside these schedds and Factory collectors, and no others. Publishing goes with its Factory.
  void ignore(const std::set<SourceId>& ignored);

  // Each passes over a source that is no longer expected.
  void succeed(const SourceId& source, Instant asked, SourceReply snapshot = {});
  void fail(const SourceId& source, Failure failure, Instant retry_at);
  void retry_now(const SourceId& source);

  [[nodiscard]] const std::map<SourceId, SourceStatus>& sources() const { return sources_; }

  /// Rules R1, R7 and R8: one reason for each source that is failing or has not answered yet.
  [[nodiscard]] std::vector<Reason> blockers() const;
  [[nodiscard]] bool has_blockers() const { return !blocking_.empty(); }

  [[nodiscard]] Snapshot snapshot() const;

  /// When the oldest answer in `snapshot()` was asked for.
  [[nodiscard]] std::optional<Instant> oldest_answer() const;

  [[nodiscard]] bool ignores_a_schedd() const;

 private:
  void judge(const SourceId& source, const SourceStatus& status);

  std::map<SourceId, SourceStatus> sources_;
  std::set<SourceId> blocking_;  // Kept up to date, so that one answer costs no walk through all sources.
};

}  // namespace glidepath::safety
