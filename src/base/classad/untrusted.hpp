#pragma once

#include <cstddef>
#include <string_view>

#include "base/classad/expression.hpp"

/// Expressions that strangers wrote. libclassad bounds neither its stack, its time nor its memory, so
/// an expression is evaluated only if its form shows that it is cheap. docs/internals/reads.md has the
/// limits.
namespace glidepath {

constexpr std::size_t longest_value = std::size_t{64} << 10U;

/// Whether a list or a nested ad is cheap, and reads no attribute. True of every other value.
bool is_safe_to_evaluate(const Value& value);

/// As parse_ad, but an attribute that is not safe to evaluate is `error`.
Result<Ad> parse_untrusted_ad(std::string_view text);

/// Those of `names` that are not safe to evaluate in this ad, whose strings have been shortened by `omitted`
/// bytes in all. Evaluates nothing.
AttributeNames unsafe_attributes(std::string_view ad, const AttributeNames& names, std::size_t omitted);

}  // namespace glidepath
