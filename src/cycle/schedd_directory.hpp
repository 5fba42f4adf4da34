#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/pool.hpp"

namespace glidepath::cycle {

/// Where each schedd that we read can be reached, and how long its queue is.
class ScheddDirectory {
 public:
  struct Changes {
    std::vector<std::string> moved;  // Or newly listed.
    std::vector<std::string> unlisted;
  };

  /// A young collector may not have heard from a schedd yet, so the address that we know then stands.
  Changes update(const Pool& pool, const std::set<std::string>& expected);

  /// Null until the pool collector has listed the schedd, and while it does not.
  [[nodiscard]] const ScheddAddress* find(const std::string& schedd) const;

  /// Its idle and running jobs by its ad, or 0 if it is not listed.
  [[nodiscard]] Count jobs_at(const std::string& schedd) const;

 private:
  std::map<std::string, ScheddAd> ads_;
};

}  // namespace glidepath::cycle
