#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "condor/session.hpp"

namespace glidepath::condor {

/// A job by its number, or a collector's ad by its name.
struct AdId {
  Count cluster = 0;
  Count process = 0;
  std::string name{};

  /// In the order in which a daemon compares them.
  bool operator<(const AdId& other) const;
};

/// The jobs of one schedd or the ads of one pool collector, as far as a search among them needs to know.
struct AdSource {
  enum class Kind : std::uint8_t { jobs, slots };
  using Query = std::function<Task<SourceResult<>>(const Session&, const std::string& constraint,
                                                   std::vector<std::string> columns, RowHandler)>;

  /// The first columns, which identify an ad: ClusterId and ProcId, or MyType and Name.
  static constexpr std::size_t id_columns = 2;

  Kind kind;
  std::vector<std::string> columns;  // The attributes that a read needs.
  Query query;                       // Takes expressions as columns too, and proves nothing.

  [[nodiscard]] std::vector<std::string> columns_for_id() const;
  [[nodiscard]] std::span<const std::string> other_columns() const;
  [[nodiscard]] AdId id_of(const Row& row) const;

  /// A constraint for exactly these ads, which must be sorted.
  [[nodiscard]] std::string any_of(std::span<const AdId> ids) const;

  /// A constraint for these two and all that lie between.
  [[nodiscard]] std::string between(const AdId& first, const AdId& last) const;
};

}  // namespace glidepath::condor
