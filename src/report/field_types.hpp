#pragma once

#include <optional>

#include "base/time.hpp"

/// Types for the members of a struct that becomes JSON, where the usual ones would come out in the wrong
/// form.
namespace glidepath::report {

/// A time that is printed in ISO 8601.
struct Timestamp {
  Timestamp(UnixTime time = 0) : unix_time(time) {}
  auto operator<=>(const Timestamp&) const = default;

  UnixTime unix_time;
};

inline std::string format_as(Timestamp time) { return format_time(time.unix_time); }

/// Without a value its field is left out, whereas that of a std::optional is null.
template <class T>
struct Omittable : std::optional<T> {
  using std::optional<T>::optional;
};

}  // namespace glidepath::report
