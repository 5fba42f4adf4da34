#pragma once

#include <string>

namespace glidepath {

/// With `_` for any character that a host's name should not have.
std::string host_name();

}  // namespace glidepath
