#include "cycle/spent_file.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/hung_files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "config/site_health.hpp"
#include "config/tiers.hpp"

namespace glidepath::cycle {
namespace {

constexpr std::size_t largest_spent_file = 65536;

std::string excerpt(std::string_view text) { return printable(text.substr(0, 40)); }

Result<SpentFigure> figure_in_json(std::string_view text, UnixTime modified) try {
  const auto json = parse_shallow(text);
  if (!json.contains("spent")) return fail("it has no key \"spent\"");
  const auto spent = config::parse_amount(dump(json["spent"]));
  if (!spent) return fail("its \"spent\": {}", spent.error());
  const auto as_of = json.value("as_of", Json());
  if (as_of.is_null()) return SpentFigure{*spent, modified};
  const auto time = as_of.is_string() ? config::parse_time(as_of.get<std::string>()) : std::nullopt;
  if (!time) {
    return fail("its \"as_of\", {}, is not a time with a zone, such as \"2030-01-31T08:00:00Z\"",
                excerpt(dump(as_of)));
  }
  return SpentFigure{*spent, *time};
} catch (const Json::parse_error& error) {
  return fail("it is not valid JSON, at byte {}", error.byte);
} catch (const std::exception&) {
  return fail("it is nested too deeply, or has a number that is out of range");
}

Result<SpentFigure> read_now(const Path& path) {
  // The time is taken first, so that a file which is replaced meanwhile seems older, and never newer.
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return fail("cannot read {}: {}", path.string(), last_error());
  return read_file(path, largest_spent_file).and_then([&](const std::string& bytes) {
    return parse_spent_file(bytes, std::clamp<UnixTime>(status.st_mtime, 0, UnixTime{1} << 40U))
        .transform_error(
            [&](const std::string& error) { return fmt::format("{}: {}", path.string(), error); });
  });
}

}  // namespace

Result<SpentFigure> parse_spent_file(std::string_view bytes, UnixTime modified) {
  const auto text = text_in(bytes).transform(trim);
  if (!text) return std::unexpected(text.error());
  if (text->empty()) return fail("it is empty");
  if (text->starts_with('{')) return figure_in_json(*text, modified);
  return config::parse_amount(std::string(*text)).transform([&](double spent) {
    return SpentFigure{spent, modified};
  });
}

Result<SpentFigure> read_spent_file(const Path& path) {
  return unless_hung(path, [path] { return read_now(path); }).and_then(std::identity{});
}

}  // namespace glidepath::cycle
