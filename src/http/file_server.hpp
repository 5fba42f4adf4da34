#pragma once

#include "http/server.hpp"

namespace glidepath::http {

/// Serves `folder` to pilots, under the path of `url`.
Result<std::unique_ptr<Server>> serve_files(const config::Listen& listen, const Path& folder,
                                            const std::string& url, const Server::Limits& limits = {});

}  // namespace glidepath::http
