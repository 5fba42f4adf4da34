#include "publish/stage/file_server.hpp"

#include "base/http/url.hpp"
#include "publish/stage/served_files.hpp"

namespace glidepath::stage {
namespace {

http::Response respond(const ServedFiles& site, std::string_view target) {
  using enum http::Response::Status;
  auto file = site.open(target);
  // With no body, since a pilot's curl would save one as the file that it asked for.
  if (!file) return {.status = file.error() == ServedFiles::Refusal::not_found ? not_found : unavailable};
  return {.body = http::Response::File{std::move(file->descriptor), file->size},
          .cache_control = file->cache_control};
}

}  // namespace

Result<std::unique_ptr<http::Server>> serve_files(const http::Listen& listen, const Path& folder,
                                                  const std::string& url,
                                                  const http::Server::Limits& limits) {
  return http::Url::parse(url).and_then([&](const http::Url& parsed) {
    return http::Server::start(
        "the stage's server", listen,
        [site = ServedFiles(folder, parsed.path)](std::string_view target) { return respond(site, target); },
        limits);
  });
}

}  // namespace glidepath::stage
