#pragma once

#include <string>
#include <vector>

#include "model/decision.hpp"
#include "publish/credentials/earlier_ids.hpp"

namespace glidepath::publish {

/// What an operator must know of one group's pilots under earlier ids. An upgrade concerns hundreds of
/// entries at once, so each warning sums them up.
class IdWarnings {
 public:
  void add(const EntryDecision& decision, const credentials::EarlierIds& earlier);
  [[nodiscard]] Warnings for_group(const config::Group& group) const;

 private:
  struct Tally {
    Count pilots = 0;
    std::vector<std::string> entries{};

    void add(Count more, const EntryId& entry);
  };

  Tally running_out_of_reach_, queued_out_of_reach_, being_purged_, awaiting_purge_,
      leaking_under_current_id_;
};

}  // namespace glidepath::publish
