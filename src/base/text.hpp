#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace glidepath {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// The text of a file as an editor saved it, without its byte-order mark. Binary and UTF-16 are refused.
Result<std::string_view> text_in(std::string_view bytes);

/// The non-empty pieces of `text` between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The whole of `text` as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Valid UTF-8 with no control character other than a tab.
bool is_plain_text(std::string_view text);

/// Not empty, and made of ASCII letters, digits and the characters in `punctuation`.
bool is_name(std::string_view text, std::string_view punctuation);

/// Escapes whatever could forge a log line or upset a terminal.
std::string printable(std::string_view text);

/// Such as "1 entry" or "3 entries". Without `many`, an s is added.
std::string counted(std::int64_t count, std::string_view one, std::string_view many = {});

/// Such as "a, b and 7 more".
std::string first_few(std::span<const std::string> names, std::size_t most);

/// The candidate that takes the fewest edits to reach. `candidates` must not be empty.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

/// A hash that stays the same across runs and releases, so it may be stored.
std::uint64_t stable_hash(std::string_view text);

/// Orders names as ClassAds compare them.
struct LessIgnoringCase {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const;
};

}  // namespace glidepath
