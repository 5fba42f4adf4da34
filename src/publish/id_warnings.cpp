#include "publish/id_warnings.hpp"

namespace glidepath::publish {

void IdWarnings::Tally::add(Count more, const EntryId& entry) {
  if (more == 0) return;
  pilots += more;
  entries.push_back(entry.short_name());
}

void IdWarnings::add(const EntryDecision& decision, const credentials::EarlierIds& earlier) {
  running_out_of_reach_.add(earlier.running_out_of_reach, decision.id());
  queued_out_of_reach_.add(earlier.queued_out_of_reach, decision.id());
  (decision.purge ? being_purged_ : awaiting_purge_).add(earlier.leaking, decision.id());
  leaking_under_current_id_.add(earlier.leaking_under_current_id, decision.id());
}

Warnings IdWarnings::for_group(const config::Group& group) const {
  using enum Warning::Kind;
  Warnings warnings;
  const auto warn = [&](Warning::Kind kind, const Tally& tally,
                        fmt::format_string<const Count&, std::string> text) {
    if (tally.pilots > 0)
      warnings.push_back(
          Warning(kind, text, tally.pilots, first_few(tally.entries, 10)).under("group " + group.name));
  };
  warn(running_out_of_reach, running_out_of_reach_,
       "{} running pilots were left at {}, under credential ids that no request can carry. The Factory does "
       "not count them and a drain cannot remove them; they end by themselves");
  warn(queued_out_of_reach, queued_out_of_reach_,
       "up to {} queued pilots were left at {}, under credential ids that no request can carry. Only the "
       "Factory's operators can remove them");
  warn(purging, being_purged_,
       "up to {} pilots that were queued at {} under earlier ids would give jobs the submit token, and are "
       "being removed. Replace the token once the running ones have ended too");
  if (group.removal.disabled) {
    warn(awaiting_purge, awaiting_purge_,
         "up to {} queued pilots that would give jobs the submit token were left at {}, since removal.type "
         "is disable. `glidepath drain` removes them");
  } else {
    warn(awaiting_purge, awaiting_purge_,
         "up to {} pilots that were queued at {} under earlier ids would give jobs the submit token. They "
         "are removed once the gate opens");
  }
  warn(leaking_under_current_id, leaking_under_current_id_,
       "up to {} queued pilots that may give jobs the submit token were left at {}, since they have the same "
       "id as the newer ones. `glidepath drain` removes both");
  return warnings;
}

}  // namespace glidepath::publish
