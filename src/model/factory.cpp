#include "model/factory.hpp"

namespace glidepath {

const ClientStatus& FactoryAds::client_status(const std::string& client, const std::string& entry) const {
  static const ClientStatus none;
  const auto found = clients.find({client, entry});
  return found == clients.end() ? none : found->second;
}

}  // namespace glidepath
