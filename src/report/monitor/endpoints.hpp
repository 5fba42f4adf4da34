#pragma once

#include <map>
#include <string_view>
#include <variant>

#include "base/http/server.hpp"
#include "report/build_report.hpp"
#include "report/monitor/explainer.hpp"
#include "report/monitor/status_cache.hpp"
#include "report/observer.hpp"

namespace glidepath::monitor {

/// What each path answers. None changes anything.
class Endpoints {
 public:
  Endpoints(const StatusCache& cache, const report::Observer& observer, FindJob find_job)
      : cache_(cache), observer_(observer), explainer_(std::move(find_job)) {}

  /// The handler of one server at a time.
  std::variant<http::Response, http::Server::SlowResponse> respond(std::string_view target);

 private:
  enum class Document : std::uint8_t { status, metrics, history };

  struct Rendering {
    http::Response::Text text;
    std::weak_ptr<const cycle::Status> of;
    Instant keep_until;
  };

  // These run only as slow responses, and so one at a time.
  http::Response respond_with(Document document, report::Detail detail);
  http::Response respond_with_jobs(const std::optional<std::string>& owner);
  http::Response respond_with_explanation(std::string_view query);

  /// What `render` gives, or gave for this `key` so lately that it still serves.
  http::Response::Text text_of(const std::string& key, const StatusCache::StatusPtr& status,
                               const std::function<std::string()>& render);

  const StatusCache& cache_;
  const report::Observer& observer_;
  Explainer explainer_;
  std::map<std::string, Rendering> renderings_;
};

}  // namespace glidepath::monitor
