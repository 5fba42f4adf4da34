#pragma once

#include <span>
#include <vector>

#include "config/credentials.hpp"
#include "config/limits.hpp"

namespace glidepath::publish {

struct RequestShare {
  Count idle = 0;
  Count max = 0;

  bool operator==(const RequestShare&) const = default;
};

/// A credential that has a request at the entry.
struct Sharer {
  bool takes_share = true;
  Count slots = 0;  // That its pilots have there.
};

/// Each one's part of an entry's request. Split, the parts add up to `whole`, its idle capped by its maximum.
std::vector<RequestShare> share_out(RequestShare whole, std::span<const Sharer> sharers,
                                    config::CredentialPolicy::Sharing sharing);

}  // namespace glidepath::publish
