#pragma once

#include <functional>
#include <string>
#include <vector>

#include "condor/ad_search.hpp"

namespace glidepath::condor {

/// The ads of one source that a tool cannot read, kept from one read to the next.
///
/// A read leaves them out of its usual queries, and fetches them without their bad attributes. So each is
/// still counted, named in a warning, and casts its doubt (rule R10).
class BadAds {
 public:
  /// Lists the ads that meet a constraint, with the source's usual proof.
  using List = std::function<Task<SourceResult<>>(const std::string& constraint,
                                                  std::vector<std::string> columns, RowHandler)>;

  /// Before a read: lets go of ads that were mended, and searches if the last reads suggest a new bad one.
  /// Takes at most half of the session's time.
  Task<std::monostate> update(Session session, AdSource source);

  /// The constraint, less the bad ads.
  [[nodiscard]] std::string excluded_from(const std::string& constraint, const AdSource& source) const;

  /// Passes on the bad ads' rows, with `unreadable_cell` for each bad attribute.
  Task<SourceResult<>> read(AdSource source, List list, RowHandler on_row);

  /// How the queries for a source's ads ended.
  void note_success();
  /// Returns the failure as the source should report it.
  [[nodiscard]] Failure note_failure(Failure failure);

 private:
  struct Known : Culprits {
    bool can_recheck = true;
  };

  void add(const std::vector<Culprits>& found, const AdSource& source);
  Task<std::monostate> search(Session session, AdSource source);

  std::vector<Known> known_;
  Bisection bisection_;
  int suspicion_ = 0;
  bool known_failed_ = false;  // They may have further bad attributes by now.
};

}  // namespace glidepath::condor
