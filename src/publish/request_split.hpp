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
  Count slots = 0;   // That its pilots have there.
  Count pilots = 0;  // In the pool.
};

/// Each one's part of an entry's request. Split, the parts add up to `whole`, its idle capped by its maximum.
std::vector<RequestShare> share_out(RequestShare whole, std::span<const Sharer> sharers,
                                    config::CredentialPolicy::Sharing sharing);

/// The same under a tier's cap. A Factory holds each part against that credential's pilots alone, so each
/// gets room for those it has, and a part of what all `present` pilots leave. Nobody says whose the queued
/// ones are.
std::vector<RequestShare> share_out_capped(RequestShare whole, std::span<const Sharer> sharers,
                                           Count present);

}  // namespace glidepath::publish
