#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/factory.hpp"

/// A Factory files each pilot under its request's security class and credential id. It counts and removes
/// only the pilots of an id that has a request, so an id must outlive the credential or the format that gave
/// it.
namespace glidepath {

struct PilotId {
  std::string id;
  std::string security_class;
  bool token_in_3_10_format = false;  // A 3.11 Factory gives such pilots the submit token.

  // Of the credential, where that is known.
  std::string type{};
  std::string name{};
  std::string id_in_3_10{};  // The same for each renewal of a proxy.

  [[nodiscard]] bool has_pilots_of(const PilotId& other) const {
    return id == other.id && security_class == other.security_class;
  }
  [[nodiscard]] bool is(const PilotId& other) const {
    return has_pilots_of(other) && token_in_3_10_format == other.token_in_3_10_format;
  }
};

/// An id under which one group may have pilots at one entry.
struct KnownId : PilotId {
  /// What the latest publish did for it.
  enum class Use : std::uint8_t {
    asking,     // Its request asks for pilots.
    current,    // Its request asks for none just now.
    kept,       // It is no longer ours, and has a request for no pilots so that they stay within reach.
    leaking,    // Likewise, and its queued pilots would give jobs the submit token.
    uncounted,  // It has no request: its credential is unusable, or the entry would not accept it.
  };

  Use use = Use::uncounted;
  Count queued = 0;         // At the entry, when it last asked.
  Seconds since_asked{};    // These two add up cycles, so that no step of the clock ends an id.
  Seconds without_queue{};  // For how long it is known to have had no pilot queued.

  /// A Factory's counts are minutes old, so one count of zero proves nothing.
  [[nodiscard]] bool may_have_queue(const config::Safety& safety) const {
    return without_queue < safety.settle;
  }
};

/// An empty list stands for pilots whose ids nobody noted.
using KnownIds = std::map<GroupEntry, std::vector<KnownId>>;

/// A Factory removes a pilot that has been queued for this long, or has run for this long.
constexpr Seconds longest_queueing = std::chrono::days{7};
constexpr Seconds longest_run = std::chrono::days{31};

}  // namespace glidepath
