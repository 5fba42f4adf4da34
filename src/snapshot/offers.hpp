#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "snapshot/row.hpp"

namespace glidepath {

/// Two Factory collectors may offer entries of the same name.
struct EntryId {
  std::string collector;
  std::string name;  // <entry>@<instance>@<factory>

  [[nodiscard]] std::string short_name() const { return name.substr(0, name.find('@')); }
  [[nodiscard]] std::string factory_name() const { return name.substr(name.find('@') + 1); }
  auto operator<=>(const EntryId&) const = default;
};

struct Entry {
  EntryId id;
  Ad ad;
};
using EntryPtr = std::shared_ptr<const Entry>;

struct FactoryKey {
  std::string id;
  std::string pem;
};

/// One group's pilots at one entry, as the Factory counts them.
struct PilotCounts {
  Count idle = 0;
  Count running = 0;
};

/// What a Factory collector says about one group at one entry.
struct Dealings {
  std::optional<PilotCounts> pilots;
  bool unreadable = false;  // The Factory gave counts, but not usable ones.
  Ad statistics;            // Without the GlideinMonitor prefix.
  Count standing_max = 0;   // In the requests of ours that it holds.
};

/// What a Factory collector holds, less whatever came from the wrong identity.
struct Offers {
  std::vector<EntryPtr> entries;
  std::map<std::string, FactoryKey> keys;                            // By <instance>@<factory>.
  std::map<std::pair<std::string, std::string>, Dealings> dealings;  // By client and entry name.
  bool primary_present = false;
  std::vector<std::string> warnings;

  [[nodiscard]] const Dealings& dealings_of(const std::string& client, const std::string& entry) const;
};
using OffersPtr = std::shared_ptr<const Offers>;

class OffersBuilder {
 public:
  OffersBuilder(const config::Config& config, const config::Factory& factory)
      : config_(config), factory_(factory) {}

  /// A whole glidefactory or glidefactoryglobal ad. Passes over others.
  void add_offer(Ad ad);

  /// A glidefactoryclient ad, or a request, in these columns. The first is MyType.
  static const std::vector<std::string>& columns();
  void add_dealing(const Row& row);

  void warn(std::string warning) { offers_.warnings.push_back(std::move(warning)); }
  OffersPtr finish() &&;

 private:
  bool comes_from(const std::string& identity, std::string_view key, const Ad& ad);
  void add_key(const Ad& ad);
  void read_pilot_counts(const Ad& ad, Dealings& dealings);

  const config::Config& config_;
  const config::Factory& factory_;
  Offers offers_;
  std::set<std::pair<std::string, std::string_view>> strangers_;  // With the key that would admit each.
};

}  // namespace glidepath
