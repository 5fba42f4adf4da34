#pragma once

#include <span>
#include <string_view>

namespace glidepath::monitor {

struct Asset {
  std::string_view path;
  std::string_view content_type;
  std::string_view content;
};

/// The files in report/monitor/page, put here by the build.
std::span<const Asset> assets();

}  // namespace glidepath::monitor
