#include "report/accounting/calendar.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "config/site_health.hpp"
#include "report/accounting/usage.hpp"

namespace glidepath::accounting {
namespace {

constexpr UnixTime seconds_per_day = 24 * seconds_per_hour;

/// Its seconds and its zone may be left out.
std::optional<UnixTime> parse_typed_time(std::string text) {
  constexpr auto minutes_end = std::string_view("2030-01-31T08:00").size();
  if (text.ends_with(" UTC")) text.resize(text.size() - 4);
  if (text.size() >= minutes_end && text[minutes_end] != ':') text.insert(minutes_end, ":00");
  return config::parse_time(text).or_else([&] { return config::parse_time(text + 'Z'); });
}

std::optional<TimeRange> parse_date(const std::string& text) {
  if (text.find('-') != 4) return std::nullopt;  // Or 01-31 would be a month of the year 1.
  if (const auto month = config::parse_time(text + "-01T00:00:00Z")) return span_around(*month, Span::month);
  if (const auto day = config::parse_time(text + "T00:00:00Z")) return span_around(*day, Span::day);
  return parse_typed_time(text).transform([](UnixTime time) { return TimeRange{time, time}; });
}

}  // namespace

void cut_out(TimeRanges& ranges, TimeRange cut) {
  for (const auto [from, until] : std::exchange(ranges, {})) {
    if (from < cut.from) ranges.push_back({from, std::min(until, cut.from)});
    if (until > cut.until) ranges.push_back({std::max(from, cut.until), until});
  }
}

TimeRange span_around(UnixTime time, Span span) {
  namespace chrono = std::chrono;
  if (span != Span::month) {
    const auto length = span == Span::day ? seconds_per_day : seconds_per_hour;
    const auto from = time - time % length;
    return {from, from + length};
  }
  const chrono::year_month_day day{chrono::floor<chrono::days>(chrono::sys_seconds{Seconds{time}})};
  const auto start_of = [](chrono::year_month month) {
    return Seconds{chrono::sys_days(month / 1).time_since_epoch()}.count();
  };
  const auto month = day.year() / day.month();
  return {start_of(month), start_of(month + chrono::months{1})};
}

Result<TimeRange> parse_when(std::string_view text, UnixTime now) {
  if (text == "now") return TimeRange{now, now};
  if (text == "today") return span_around(now, Span::day);
  if (text == "yesterday") return span_around(now - seconds_per_day, Span::day);
  if (const auto date = parse_date(std::string(text))) return *date;
  const auto ago = parse_duration(text);
  if (ago) return TimeRange{now - ago->count(), now - ago->count()};
  if (text.find_first_not_of("0123456789smhd") == std::string_view::npos && !parse_integer(text))
    return std::unexpected(ago.error());
  return fail(
      "'{}' is not a duration such as 7d, or a month, day or time that exists, such as 2030-01, 2030-01-31 "
      "or 2030-01-31T08:00",
      text);
}

}  // namespace glidepath::accounting
