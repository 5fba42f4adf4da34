#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "base/files.hpp"
#include "base/http/listen.hpp"
#include "base/result.hpp"

namespace glidepath::http {

struct Response {
  enum class Status : std::uint16_t { ok = 200, bad_request = 400, not_found = 404, unavailable = 503 };

  /// Shared, so that many clients of one document cost one copy.
  using Text = std::shared_ptr<const std::string>;

  struct File {
    Descriptor descriptor;
    std::uint64_t size = 0;
  };

  Status status = Status::ok;
  std::variant<std::monostate, Text, File> body{};
  std::string_view content_type = "application/octet-stream";
  std::string_view cache_control = "no-store";
  std::string_view more_headers{};  // Each ends in \r\n.
};

/// Answers GET and HEAD from threads of its own, until it is destroyed.
class Server {
 public:
  struct Limits {
    /// Further clients wait in the kernel's queue, where they cost us no descriptor.
    std::size_t connections = connections_we_can_afford();
    /// For a whole request to arrive, counted from the connection or the previous response.
    std::chrono::milliseconds request_time = std::chrono::seconds{20};
    /// For a client to take any more of a response.
    std::chrono::milliseconds stall_time = std::chrono::seconds{60};
    /// For a client to take all of it.
    std::chrono::milliseconds response_time = std::chrono::days{1};
    /// On a loopback address, refuses a request whose Host is another's name. Any web page could otherwise
    /// read us through a browser on this host, by making its own name resolve to 127.0.0.1.
    bool private_on_loopback = false;
  };

  /// A response that takes long to make. These are made one at a time, while others are answered.
  using SlowResponse = std::function<Response()>;
  using Handler = std::function<std::variant<Response, SlowResponse>(std::string_view target)>;

  /// The log knows it by `name`.
  static Result<std::unique_ptr<Server>> start(std::string name, const Listen& listen, Handler handler,
                                               const Limits& limits);

  /// Drops every connection at once.
  ~Server();

 private:
  class Loop;
  explicit Server(std::unique_ptr<Loop> loop);

  static std::size_t connections_we_can_afford();

  std::unique_ptr<Loop> loop_;
};

}  // namespace glidepath::http
