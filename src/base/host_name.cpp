#include "base/host_name.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace glidepath {

std::string host_name() {
  std::array<char, 256> buffer{};
  std::string name = ::gethostname(buffer.data(), buffer.size() - 1) == 0 ? buffer.data() : "localhost";
  std::ranges::replace_if(name, [](char c) { return !is_name({&c, 1}, ".-"); }, '_');
  return name;
}

}  // namespace glidepath
