#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "config/staging.hpp"
#include "util/files.hpp"
#include "util/result.hpp"

namespace glidepath::http {

/// Serves the stage to pilots from a thread of its own, until it is destroyed.
class FileServer {
 public:
  struct Limits {
    /// Further clients wait in the kernel's queue, where they cost us no descriptor.
    std::size_t connections = connections_we_can_afford();
    /// For a whole request to arrive, counted from the connection or the previous response.
    std::chrono::milliseconds request_time = std::chrono::seconds{20};
    /// For a client to take any more of a response.
    std::chrono::milliseconds stall_time = std::chrono::seconds{60};
  };

  /// Serves `folder` under the path of `url`.
  static Result<std::unique_ptr<FileServer>> start(const config::Listen& listen, const Path& folder,
                                                   const std::string& url);
  static Result<std::unique_ptr<FileServer>> start(const config::Listen& listen, const Path& folder,
                                                   const std::string& url, const Limits& limits);

  /// Drops every connection at once.
  ~FileServer();

  /// The one that the kernel chose, if we asked for port 0.
  [[nodiscard]] std::uint16_t port() const;

 private:
  class Loop;
  explicit FileServer(std::unique_ptr<Loop> loop);

  static std::size_t connections_we_can_afford();

  std::unique_ptr<Loop> loop_;
};

}  // namespace glidepath::http
