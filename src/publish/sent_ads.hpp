#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/count.hpp"
#include "base/time.hpp"
#include "publish/ad_text.hpp"

namespace glidepath::publish {

/// How often an ad that has not changed is sent again: after about half of its lifetime.
struct RefreshSchedule {
  explicit RefreshSchedule(Duration interval);

  Count cycles;
  Duration longest;

  /// Stated in each ad, since a collector's own CLASSAD_LIFETIME may be shorter and we cannot read it.
  /// Nothing if every cycle sends every ad.
  std::optional<Seconds> lifetime;

  bool operator==(const RefreshSchedule&) const = default;
};

/// The version of each of our ads that one collector holds, so that a cycle sends only what differs.
class SentAds {
 public:
  [[nodiscard]] bool holds(const AdVersion& version) const;
  [[nodiscard]] bool contains(const std::string& name) const { return ads_.contains(name); }

  /// Forgets the oldest, so that this cycle sends its share of them again, and at least one.
  void forget_due(const RefreshSchedule& schedule, Instant now);

  /// Makes `ads` all that it holds, none of them confirmed. Leaves in `ads` those that must be sent.
  void replace(std::vector<AdText>& ads, const std::string& publication, Instant now);

  /// Notes that the collector shows this ad. Returns true if that is news.
  bool confirm(const std::string& name, std::string_view publication);

  /// Returns how many the collector has lost, or holds in another version.
  std::size_t forget_unconfirmed();

 private:
  struct Sent {
    std::uint64_t digest;
    std::string publication;
    Instant at;
    bool confirmed = false;
  };

  std::unordered_map<std::string, Sent> ads_;
  std::optional<RefreshSchedule> schedule_;
};

}  // namespace glidepath::publish
