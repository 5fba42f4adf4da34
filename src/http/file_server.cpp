#include "http/file_server.hpp"

#include "http/site.hpp"
#include "http/url.hpp"

namespace glidepath::http {
namespace {

Response respond(const Site& site, std::string_view target) {
  using enum Response::Status;
  auto file = site.open(target);
  // With no body, since a pilot's curl would save one as the file that it asked for.
  if (!file) return {.status = file.error() == Site::Refusal::not_found ? not_found : unavailable};
  return {.body = Response::File{std::move(file->descriptor), file->size},
          .cache_control = file->cache_control};
}

}  // namespace

Result<std::unique_ptr<Server>> serve_files(const config::Listen& listen, const Path& folder,
                                            const std::string& url, const Server::Limits& limits) {
  return Url::parse(url).and_then([&](const Url& parsed) {
    return Server::start(
        "the stage's server", listen,
        [site = Site(folder, parsed.path)](std::string_view target) { return respond(site, target); },
        limits);
  });
}

}  // namespace glidepath::http
