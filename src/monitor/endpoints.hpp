#pragma once

#include <map>
#include <string_view>
#include <variant>

#include "http/server.hpp"
#include "monitor/board.hpp"

namespace glidepath::monitor {

/// What each path answers. None changes anything.
class Endpoints {
 public:
  explicit Endpoints(const Board& board) : board_(board) {}

  /// The handler of one server at a time.
  std::variant<http::Response, http::Server::SlowResponse> respond(std::string_view target);

 private:
  enum class Document : std::uint8_t { status, metrics, history };

  struct Rendering {
    http::Response::Text text;
    std::weak_ptr<const service::Report> of;
    Instant keep_until;
  };

  // These run only as slow responses, and so one at a time.
  http::Response respond_with(Document document, service::Detail detail);
  http::Response::Text text_of(Document document, service::Detail detail, const Board::ReportPtr& report);

  const Board& board_;
  std::map<std::pair<Document, service::Detail>, Rendering> renderings_;
};

}  // namespace glidepath::monitor
