#include "model/factory.hpp"

#include <algorithm>

namespace glidepath {

const Entry* FactoryAds::entry_named(const std::string& name) const {
  const auto found = std::ranges::lower_bound(entries, name, {},
                                              [](const EntryPtr& each) -> auto& { return each->id.name; });
  return found != entries.end() && (*found)->id.name == name ? found->get() : nullptr;
}

const ClientStatus& FactoryAds::client_status(const std::string& client, const std::string& entry) const {
  static const ClientStatus none;
  const auto found = clients.find({client, entry});
  return found == clients.end() ? none : found->second;
}

}  // namespace glidepath
