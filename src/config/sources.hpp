#pragma once

#include <set>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "config/reader.hpp"

/// The keys that say whom we talk to, and as whom.
namespace glidepath::config {

/// Adds `pool.schedds` to `schedds`.
Pool read_pool(const Field& field, Schedds& schedds);

/// Adds a list of names, or `all`, to `schedds`.
void read_schedds(const Field& field, Schedds& schedds);

/// Every Factory collector that the file names, however many groups name it.
class FactoryList {
 public:
  /// Returns the collectors that `field` lists.
  std::set<std::string> read(const Field& field);

  [[nodiscard]] std::vector<Factory> used_by(const std::vector<Group>& groups) const;

 private:
  std::vector<Factory> factories_;
};

}  // namespace glidepath::config
