#pragma once

#include <vector>

#include "model/plan.hpp"
#include "publish/credentials/credential_set.hpp"

/// Keeps pilots within reach after the id of their request has changed.
///
/// Each earlier id gets a request for no pilots, in the 3.10 format, which alone lets us choose the id. It
/// carries no token. The Factory then goes on counting those pilots, and can be asked to remove them.
namespace glidepath::credentials {

struct EarlierIds {
  struct Request {
    RequestCredential carried;
    bool leaking = false;
  };

  std::vector<KnownId> ids;  // The current ones too, if they are known. Each has its `use`.
  std::vector<Request> requests;
  Count pilots_in_pool = 0;  // Under the earlier ones.

  // For the warnings. The Factory does not count by id, so each count of queued pilots is an upper bound.
  Count running_out_of_reach = 0;
  Count queued_out_of_reach = 0;
  Count leaking = 0;
  Count leaking_under_current_id = 0;
};

/// `known` is null if nothing is known of the group at this entry. `current` may be empty.
EarlierIds earlier_ids(const config::Config& config, const config::Group& group, const EntryPlan& plan,
                       const std::vector<KnownId>* known, const RequestCredentials& current,
                       CredentialSet& credential_set);

}  // namespace glidepath::credentials
