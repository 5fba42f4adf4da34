#pragma once

#include <type_traits>

#include "condor/session.hpp"

namespace glidepath::condor {

/// Rule R1. A refusal would only be repeated, and a timeout has used the time up.
inline bool is_worth_retrying(const Failure& failure) {
  using enum Failure::Kind;
  return failure.kind == connectivity || failure.kind == malformed_reply || failure.kind == crashed;
}

/// Runs `read`, and once more at once if that may help.
template <class Read>
std::invoke_result_t<Read> with_one_retry(Session session, Read read) {
  auto first = co_await read();
  if (first || !is_worth_retrying(first.error()) || session.time_left() <= Duration::zero()) co_return first;
  co_return co_await read();
}

}  // namespace glidepath::condor
