#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/entry_set.hpp"
#include "model/factory.hpp"

namespace glidepath::demand {

/// One submit file can make thousands of unlike jobs that run nowhere. Further kinds get only a general
/// cause.
constexpr Count most_kinds_explained = 1000;

/// Says which of a group's entries are meant, in a few words however many they are.
class EntryNames {
 public:
  /// It must outlive this object.
  void add(const Entry& entry) { entries_.push_back(&entry); }

  /// Such as "A, B", "19 entries of CERN and other sites", or "all 200 entries".
  [[nodiscard]] std::string of(const EntrySet& entries) const;
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  [[nodiscard]] const std::string& site(std::size_t entry) const;

  std::vector<const Entry*> entries_;
  mutable std::vector<std::string> sites_;  // Looked up at the first need, which most cycles do not have.
};

/// Sums up what stops some jobs at each of many entries.
class CauseTally {
 public:
  explicit CauseTally(const EntryNames& names) : names_(names) {}

  void add(std::string_view cause, std::size_t entry) { entries_with(cause).set(entry); }
  void add(std::string_view cause, const EntrySet& entries);

  /// Such as "X at A, B; Y at C". Of many causes it gives the most common, and the rarest, which is often
  /// where the jobs came nearest. `form` has a {} for a cause, and one for its entries.
  [[nodiscard]] std::string text(std::string_view form = "{} at {}") const;

 private:
  EntrySet& entries_with(std::string_view cause);

  const EntryNames& names_;
  std::map<std::string, EntrySet, std::less<>> causes_;
};

/// In backquotes, and cut short if it is long.
std::string quoted_clause(std::string_view clause);

/// Such as "`HAS_MATLAB` does not hold".
std::string does_not_hold(std::string_view clause);

}  // namespace glidepath::demand
