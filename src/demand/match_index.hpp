#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/classad/expression.hpp"
#include "demand/matchmaking/stated_slots.hpp"
#include "model/entry_set.hpp"

namespace glidepath::demand {

/// What matching worked out in the last cycle. It saves work, and never changes an answer.
class MatchCache {
 public:
  StatedSlots::Cache stated_slots;

 private:
  friend class MatchIndex;
  enum class Truth : std::uint8_t { unknown, no, yes, undefined, error };
  struct Term {
    std::vector<std::string> kinds_of_entry;
    std::unordered_map<std::string, std::vector<Truth>> by_job;  // One truth for each kind of entry.
  };
  std::map<std::string, Term> terms_;  // By their text.
};

/// Matches one job against many entries at once, with the same results as evaluating `match` for each.
///
/// The match is cut into terms at its logical operators. A term reads few attributes, and libclassad
/// evaluates it once for each distinct combination of their values.
class MatchIndex {
 public:
  struct MatchResult {
    EntrySet yes, error, undefined;
  };

  MatchIndex(const Expression& match, std::span<const Ad> entries, MatchCache earlier = {});
  ~MatchIndex();

  /// `job` holds a literal for each of match.references().job. Says nothing of entries outside `among`.
  MatchResult test(std::span<const std::string_view> job, const EntrySet& among);

  /// What was used since construction, for the next cycle's index.
  MatchCache take_cache();

 private:
  class Term;
  struct Node;

  Node build(const Expression& expression, const Expression& match, std::span<const Ad> entries);
  MatchResult test(const Node& node, std::span<const std::string_view> job, const EntrySet& among);

  MatchCache earlier_;
  std::vector<Operand> entries_;
  std::map<std::string, std::unique_ptr<Term>> terms_;
  std::unique_ptr<Node> root_;
};

/// The attributes of `ad` with these names, less those that GlideinWMS takes for absent.
Ad present(const Ad& ad, const AttributeNames& names);

}  // namespace glidepath::demand
