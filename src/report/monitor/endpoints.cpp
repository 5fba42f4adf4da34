#include "report/monitor/endpoints.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/text.hpp"
#include "report/explain/explanation.hpp"
#include "report/monitor/assets.hpp"
#include "report/monitor/metrics.hpp"

namespace glidepath::monitor {
namespace {

using http::Response;
using report::Detail;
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

// A document is kept for a multiple of the time that it took to make, so that a client which polls a large
// one keeps no core busy.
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

/// Only of a follower, so that one of the two is always ready.
bool lacks_staged_files(const cycle::Status& status) {
  if (!status.follows || !status.ha) return false;
  return std::ranges::any_of(status.ha->factories | std::views::values, [](const auto& at) {
    return at.live_peer() != nullptr && at.live_peer()->leads > 0 && at.own.stage.copied.empty();
  });
}

/// A failing source does not make the service unready: pilots still fetch the stage from it.
Result<> readiness(const StatusCache& cache) {
  const auto status = cache.status(now());
  if (!status) return std::unexpected(status.error());
  if (lacks_staged_files(**status)) return fail("not all of the leader's staged files are here");
  return (*status)->cycle == 0 ? fail("the first cycle has not ended") : Result<>();
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (; !text.empty(); text.remove_prefix(1)) {
    unsigned char byte = text.front();
    if (byte == '%' && text.size() > 2 &&
        std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2)
      text.remove_prefix(2);
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

/// Other parameters are passed over, since proxies and scrapers add some.
std::optional<std::string> parameter(std::string_view query, std::string_view name) {
  for (const auto pair : split(query, "?&")) {
    if (pair.substr(0, pair.find('=')) == name)
      return percent_decoded(pair.substr(std::min(name.size() + 1, pair.size())));
  }
  return std::nullopt;
}

Result<Detail> detail_in(std::string_view query) {
  const auto entries = parameter(query, "entries").value_or("true");
  if (entries != "true" && entries != "false") return fail("entries must be true or false");
  return entries == "true" ? Detail::full : Detail::brief;
}

Result<explain::Question> question_in(std::string_view query) {
  explain::Question question{.owner = parameter(query, "owner"),
                             .schedd = parameter(query, "schedd").value_or(""),
                             .scope = {.group = parameter(query, "group").value_or(""),
                                       .entry = parameter(query, "entry").value_or("")}};
  if (const auto job = parameter(query, "job")) {
    const auto selection = JobSelection::parse(*job);
    if (!selection) return fail("job {}", selection.error());
    if (question.owner) return fail("give job or owner, and not both");
    question.job = *selection;
  }
  if (question.owner == "") return fail("owner must not be empty");
  // No pattern, which would let one request explain every entry.
  if (!question.is_about_jobs() && !is_name(question.scope.entry, "._-@"))
    return fail("give job=ID, owner=USER, or entry=NAME and perhaps group=NAME");
  return question;
}

}  // namespace

std::variant<Response, http::Server::SlowResponse> Endpoints::respond(std::string_view target) {
  const auto path = target.substr(0, target.find('?'));
  if (path == "/healthz") return verdict(cache_.liveness(now()));
  if (path == "/readyz") return verdict(readiness(cache_));
  if (const auto asset = std::ranges::find(assets(), path, &Asset::path); asset != assets().end())
    return response(Status::ok, asset->content_type, shared(std::string(asset->content)));
  if (path == "/api/v1/history") return [this] { return respond_with(Document::history, Detail::full); };
  if (path == "/api/v1/jobs")
    return
        [this, owner = parameter(target.substr(path.size()), "owner")] { return respond_with_jobs(owner); };
  if (path == "/api/v1/explain")
    return
        [this, query = std::string(target.substr(path.size()))] { return respond_with_explanation(query); };
  if (path != "/metrics" && path != "/api/v1/status")
    return plain(Status::not_found,
                 "try /, /metrics, /healthz, /readyz, /api/v1/status, /api/v1/jobs, /api/v1/history or "
                 "/api/v1/explain");

  const auto detail = detail_in(target.substr(path.size()));
  if (!detail) return plain(Status::bad_request, detail.error());
  const auto document = path == "/metrics" ? Document::metrics : Document::status;
  return [this, document, detail] { return respond_with(document, *detail); };
}

Response Endpoints::respond_with(Document document, Detail detail) {
  const auto status = cache_.status(now());
  const bool is_metrics = document == Document::metrics;
  const auto render = [&] {
    if (document == Document::history) return dump(observer_.history().to_json());
    const auto observed = observer_.observations();
    const auto report = build_report(**status, detail, *observed);
    return is_metrics ? metrics_of(report, *observed) : dump(to_json(report));
  };
  if (status) {
    const auto key = fmt::format("{} {}", std::to_underlying(document), std::to_underlying(detail));
    return response(Status::ok, is_metrics ? metrics_type : json_type, text_of(key, *status, render));
  }
  if (!is_metrics) return plain(Status::unavailable, status.error());
  // Prometheus drops the body of an error, and it should learn that the supervisor is stuck.
  return response(Status::ok, metrics_type, shared(bare_metrics(cache_.liveness(now()).has_value())));
}

Response::Text Endpoints::text_of(const std::string& key, const StatusCache::StatusPtr& status,
                                  const std::function<std::string()>& render) {
  const auto began = now();
  std::erase_if(renderings_, [&](const auto& each) {
    return each.second.of.lock() != status && began >= each.second.keep_until;
  });
  auto& kept = renderings_[key];
  if (kept.text) return kept.text;

  kept.text = shared(render());
  kept.of = status;
  kept.keep_until = now() + std::min(rest_factor * (now() - began), longest_rest);
  return kept.text;
}

Response Endpoints::respond_with_jobs(const std::optional<std::string>& owner) {
  const auto status = cache_.status(now());
  if (!status) return plain(Status::unavailable, status.error());
  if (!(*status)->decisions) return plain(Status::unavailable, "the first cycle has not ended");
  if (owner == "") return plain(Status::bad_request, "owner must not be empty");
  const auto render = [&] {
    return dump(to_json(build_jobs_report(**status, *observer_.observations(), owner)));
  };
  return response(Status::ok, json_type, text_of("jobs " + owner.value_or(""), *status, render));
}

Response Endpoints::respond_with_explanation(std::string_view query) {
  const auto status = cache_.status(now());
  if (!status) return plain(Status::unavailable, status.error());
  if (!(*status)->decisions) return plain(Status::unavailable, "the first cycle has not ended");
  const auto question = question_in(query);
  if (!question) return plain(Status::bad_request, question.error());
  const auto render = [&] {
    return explainer_.answer(**status, observer_.observations()->problems, *question, now())
        .value_or(R"({"pending":true})");
  };
  return response(
      Status::ok, json_type,
      question->owner ? text_of(fmt::format("explain {}", query), *status, render) : shared(render()));
}

}  // namespace glidepath::monitor
