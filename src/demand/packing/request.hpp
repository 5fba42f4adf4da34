#pragma once

#include "demand/draft.hpp"

namespace glidepath::demand::packing {

/// Turns the pilots planned at each entry into its request, with the steps that led there. Uses up the
/// draft's `demand`.
void make_requests(Draft& draft);

}  // namespace glidepath::demand::packing
