#pragma once

#include <cstdint>

namespace glidepath {

using Count = std::int64_t;

}  // namespace glidepath
