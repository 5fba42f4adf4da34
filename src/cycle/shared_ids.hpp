#pragma once

#include <map>
#include <set>
#include <string>

#include "config/config.hpp"
#include "model/pilot_ids.hpp"

namespace glidepath::cycle {

/// What a leader passes on of the credential ids that may have pilots. A follower works out the current
/// ones by itself.
struct SharedIds {
  /// A request shows its id to all, and encrypts its security class.
  struct Key {
    std::string id;
    std::string class_digest;
    bool token_in_3_10_format = false;
    std::string type;
    std::string id_in_3_10;

    auto operator<=>(const Key&) const = default;
  };

  /// The ids that are no longer ours, and the most that each may have queued at each place.
  using Earlier = std::map<Key, std::map<GroupEntry, Count>>;

  std::set<std::string>
      known_at{};  // The collectors at which a leader has looked for a predecessor's pilots.
  Earlier earlier{};
};

/// Those at the collectors that are not `followed`.
SharedIds::Earlier earlier_ids_to_share(const KnownIds& known, const std::set<std::string>& followed,
                                        const config::Safety& safety);

/// Adds those at the `followed` collectors, wherever the current ids are known.
void adopt_earlier_ids(KnownIds& known, const SharedIds::Earlier& earlier,
                       const std::set<std::string>& followed, const config::Config& config);

/// Encoding a request takes pilots at a place with no known id for a predecessor's, and a follower must not.
/// They are under the current ids if `leader_knows`. Otherwise the question waits for a takeover.
void presume_no_predecessor(KnownIds& encoded, const KnownIds& known, bool leader_knows);

}  // namespace glidepath::cycle
