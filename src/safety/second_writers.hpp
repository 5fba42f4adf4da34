#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/reason.hpp"
#include "model/writer.hpp"

namespace glidepath::safety {

/// Rule R14: who else writes requests under our name.
///
/// Another mark proves nothing at first, since a predecessor may have left it. Once we have replaced all
/// requests at a collector, it does.
class SecondWriters {
 public:
  /// A publish there was proven.
  void published(const std::string& collector, Instant now) { ours_since_.try_emplace(collector, now); }

  /// A query that began at `asked` showed these marks, besides our own.
  void saw(const std::string& collector, const std::set<Writer>& others, Instant asked, Instant now);

  /// The same for a read of all requests of our name. Those of a group that we lack are not ours to replace,
  /// so only a writer that has been heard from again counts.
  void read(const std::string& collector, std::map<Writer, UnixTime> others, Instant asked, Instant now);

  /// For when the requests there are no longer ours to make.
  void forget(const std::string& collector);

  /// Forgets those that have not been seen since then.
  void expire(Instant before);

  [[nodiscard]] bool has_published(const std::string& collector) const {
    return ours_since_.contains(collector);
  }
  [[nodiscard]] bool has_any_at(const std::string& collector) const;
  [[nodiscard]] std::vector<Reason> reasons() const;

 private:
  std::map<std::string, Instant> ours_since_;
  std::map<std::string, std::map<Writer, UnixTime>> last_read_;
  std::map<std::pair<std::string, std::string>, Instant> last_seen_;  // By collector and instance.
};

}  // namespace glidepath::safety
