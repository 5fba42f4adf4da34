#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/classad/raw_ad.hpp"
#include "base/count.hpp"

/// Evaluates what strangers wrote in two ads that face each other, as a negotiator would.
///
/// libclassad supplies the operators and most functions. The walk through the expression is ours, because
/// libclassad's cannot be stopped, reads the real clock, and cannot tell unknown from undefined.
namespace glidepath {

/// A step takes about as long as one operator.
constexpr Count most_steps_in_a_clause = 20'000;

/// One of the two ads.
struct Party {
  const RawAd* ad = nullptr;

  /// Whether the real ad may have an attribute that `ad` lacks, which is then unknown and not undefined.
  std::function<bool(std::string_view)> may_have{};

  Count steps = 0;  // Spent so far on the expressions in this ad.
};

/// An expression of `own`'s. Nothing if it depends on what is unknown, or takes too many steps.
std::optional<Value> evaluate(const RawAttribute& expression, Party& own, Party& target, UnixTime now);

}  // namespace glidepath
