#include "monitor/endpoints.hpp"

#include <algorithm>

#include "monitor/assets.hpp"
#include "monitor/metrics.hpp"
#include "util/text.hpp"

namespace glidepath::monitor {
namespace {

using http::Response;
using service::Detail;
using Status = Response::Status;

constexpr std::string_view plain_type = "text/plain; charset=utf-8";
constexpr std::string_view json_type = "application/json";
constexpr std::string_view metrics_type = "text/plain; version=0.0.4; charset=utf-8";

// Only our own files may run or load, and no script can turn text from an ad into markup.
constexpr std::string_view security_headers =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: no-referrer\r\n";

// A document is kept for a multiple of the time that it took to make, so that no client can keep a
// core busy with a large one.
constexpr int rest_factor = 10;
constexpr Duration longest_rest = Seconds{10};

Instant now() { return Now::from_system().instant; }

Response::Text shared(std::string text) { return std::make_shared<const std::string>(std::move(text)); }

Response response(Status status, std::string_view type, Response::Text text) {
  return {.status = status, .body = std::move(text), .content_type = type, .more_headers = security_headers};
}

Response plain(Status status, std::string_view line) {
  return response(status, plain_type, shared(fmt::format("{}\n", line)));
}

Response verdict(const Result<>& outcome) {
  return outcome ? plain(Status::ok, "ok") : plain(Status::unavailable, outcome.error());
}

/// Whatever the sources say: a blind service must still serve its pilots their stage, and be watched.
Result<> readiness(const Board& board) {
  return board.report(now()).and_then([](const Board::ReportPtr& report) -> Result<> {
    if (report->cycle == 0) return fail("the first cycle has not ended");
    return {};
  });
}

/// Passes over other parameters, which proxies and scrapers add.
Result<Detail> detail_in(std::string_view query) {
  auto detail = Detail::full;
  for (const auto parameter : split(query, "?&")) {
    if (parameter == "entries=false") {
      detail = Detail::brief;
    } else if (parameter != "entries=true" && parameter.substr(0, parameter.find('=')) == "entries") {
      return fail("entries must be true or false");
    }
  }
  return detail;
}

}  // namespace

std::variant<Response, http::Server::SlowResponse> Endpoints::respond(std::string_view target) {
  const auto path = target.substr(0, target.find('?'));
  if (path == "/healthz") return verdict(board_.liveness(now()));
  if (path == "/readyz") return verdict(readiness(board_));
  if (const auto asset = std::ranges::find(assets(), path, &Asset::path); asset != assets().end())
    return response(Status::ok, asset->content_type, shared(std::string(asset->content)));
  if (path == "/api/v1/history") return [this] { return respond_with(Document::history, Detail::full); };
  if (path != "/metrics" && path != "/api/v1/status")
    return plain(Status::not_found, "try /, /metrics, /healthz, /readyz, /api/v1/status or /api/v1/history");

  const auto detail = detail_in(target.substr(path.size()));
  if (!detail) return plain(Status::bad_request, detail.error());
  const auto document = path == "/metrics" ? Document::metrics : Document::status;
  return [this, document, detail] { return respond_with(document, *detail); };
}

Response Endpoints::respond_with(Document document, Detail detail) {
  const auto report = board_.report(now());
  if (document == Document::metrics) {
    // Prometheus drops the body of an error, and it should learn that the supervisor is stuck.
    return response(Status::ok, metrics_type,
                    report ? text_of(document, detail, *report)
                           : shared(bare_metrics(board_.liveness(now()).has_value())));
  }
  if (!report) return plain(Status::unavailable, report.error());
  return response(Status::ok, json_type, text_of(document, detail, *report));
}

Response::Text Endpoints::text_of(Document document, Detail detail, const Board::ReportPtr& report) {
  auto& kept = renderings_[{document, detail}];
  const auto began = now();
  if (kept.text && (kept.of.lock() == report || began < kept.keep_until)) return kept.text;

  auto text = document == Document::history ? board_.history().to_json() : to_json(*report, detail);
  if (document == Document::metrics) text = metrics_of(text);
  const auto ended = now();
  kept = {shared(std::move(text)), report, ended + std::min(rest_factor * (ended - began), longest_rest)};
  return kept.text;
}

}  // namespace glidepath::monitor
