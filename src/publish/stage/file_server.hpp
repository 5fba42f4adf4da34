#pragma once

#include "base/http/server.hpp"

namespace glidepath::stage {

/// Serves `folder` to pilots, under the path of `url`.
Result<std::unique_ptr<http::Server>> serve_files(const http::Listen& listen, const Path& folder,
                                                  const std::string& url,
                                                  const http::Server::Limits& limits = {});

}  // namespace glidepath::stage
