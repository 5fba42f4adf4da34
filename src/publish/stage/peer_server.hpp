#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "publish/stage/index.hpp"

namespace glidepath::stage {

/// Downloads from the other instance's stage. Whatever has the right hash will do, so it tries each place
/// where that instance may be, and it does no harm if one of them is ourselves.
class PeerServer {
 public:
  struct Whereabouts {
    std::string url;  // stage.url
    std::string instance;
    std::string listen;  // From its heartbeat. Empty if it has no built-in server.
  };

  PeerServer(Whereabouts peer, std::stop_token stop) : peer_(std::move(peer)), stop_(std::move(stop)) {}

  /// `wanted.size` is the most that is taken.
  Result<std::string> fetch(const std::string& path, const Fingerprint& wanted);

 private:
  struct Route {
    std::string url;
    std::string via{};
  };

  [[nodiscard]] std::vector<Route> find_routes() const;

  Whereabouts peer_;
  std::stop_token stop_;
  std::vector<Route> routes_;  // The one that last worked comes first.
};

}  // namespace glidepath::stage
