#pragma once

#include <cstdint>
#include <string>

namespace glidepath::http {

struct Listen {
  std::string address;
  std::uint16_t port = 0;

  bool operator==(const Listen&) const = default;
};

}  // namespace glidepath::http
