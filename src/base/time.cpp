#include "base/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>

namespace glidepath {
namespace {

struct Unit {
  char suffix;
  Seconds length;
};
constexpr std::array units{Unit{'d', std::chrono::days{1}}, Unit{'h', std::chrono::hours{1}},
                           Unit{'m', std::chrono::minutes{1}}, Unit{'s', Seconds{1}}};
constexpr Seconds longest = std::chrono::days{3650};

}  // namespace

Now Now::from_system() {
  return {.instant = std::chrono::steady_clock::now(),
          .unix_time = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now())};
}

Result<Seconds> parse_duration(std::string_view text) {
  Seconds total{};
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    std::uint32_t count = 0;
    const auto [suffix, error] = std::from_chars(next, end, count);
    const auto* unit = suffix == end ? units.end() : std::ranges::find(units, *suffix, &Unit::suffix);
    if (error != std::errc{} || unit == units.end()) {
      return fail("'{}' is not a duration: write a whole number and s, m, h or d, such as 60s", text);
    }
    total += count * unit->length;
    if (total > longest) return fail("'{}' is longer than ten years", text);
    next = suffix + 1;
  }
  if (total < Seconds{1}) return fail("'{}' is too short: the least is 1s", text);
  return total;
}

std::string format_duration(Duration duration) {
  auto left = std::chrono::ceil<Seconds>(duration);
  std::string text;
  for (const auto& [suffix, length] : units) {
    if (left < length) continue;
    text += fmt::format("{}{}", left / length, suffix);
    left %= length;
  }
  return text.empty() ? "0s" : text;
}

std::string format_time(UnixTime time) {
  std::tm parts{};
  std::array<char, 64> text{};
  if (gmtime_r(&time, &parts) == nullptr) return fmt::format("{} (Unix time)", time);
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace glidepath
