#include "base/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <cstring>
#include <numeric>

namespace glidepath {
namespace {

char lower_char(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// The length of the printable character that starts `text`, or 0.
std::size_t plain_character(std::string_view text) {
  namespace utf = boost::locale::utf;
  const auto* next = text.begin();
  const auto point = utf::utf_traits<char>::decode(next, text.end());
  const bool control = (point < 0x20 && point != '\t') || (point >= 0x7f && point < 0xa0);
  if (control || point == utf::illegal || point == utf::incomplete) return 0;
  return static_cast<std::size_t>(next - text.begin());
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + (lower_char(c) == lower_char(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower_char);
  return result;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower_char, lower_char);
}

bool LessIgnoringCase::operator()(std::string_view a, std::string_view b) const {
  const std::size_t common = std::min(a.size(), b.size());
  // Names in one ad often share a long beginning, which a comparison of whole words passes quickly.
  std::size_t i = 0;
  while (i + 8 <= common && std::memcmp(a.data() + i, b.data() + i, 8) == 0) i += 8;
  for (; i < common; ++i) {
    if (a[i] != b[i] && lower_char(a[i]) != lower_char(b[i])) return lower_char(a[i]) < lower_char(b[i]);
  }
  return a.size() < b.size();
}

Result<std::string_view> text_in(std::string_view bytes) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (bytes.contains('\0')) return fail("it is binary or UTF-16; save it as plain text in UTF-8");
  return bytes.substr(bytes.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const auto length = std::min(
        separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators), text.size());
    if (length > 0) pieces.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return pieces;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

bool is_plain_text(std::string_view text) {
  // Nearly all text is printable ASCII, and a loop with no early way out runs many bytes at a time.
  unsigned char unusual = 0;
  for (const char c : text)
    unusual |= static_cast<unsigned char>(static_cast<unsigned char>(c - ' ') > '~' - ' ');
  if (unusual == 0) return true;
  while (!text.empty()) {
    const auto length = plain_character(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

bool is_name(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return (lower_char(c) >= 'a' && lower_char(c) <= 'z') || (c >= '0' && c <= '9') ||
           punctuation.contains(c);
  });
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto length = plain_character(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::string first_few(std::span<const std::string> names, std::size_t most) {
  if (names.size() <= most) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.first(most), ", "), names.size() - most);
}

std::string nearest(std::string_view word, std::span<const std::string> candidates) {
  return *std::ranges::min_element(
      candidates, {}, [&](const std::string& candidate) { return edit_distance(word, candidate); });
}

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

}  // namespace glidepath
