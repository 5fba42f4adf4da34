#include "report/accounting/usage_files.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "report/accounting/usage_json.hpp"

namespace glidepath::accounting {
namespace {

namespace fs = std::filesystem;

constexpr std::array all_spans{Span::month, Span::day, Span::hour};
constexpr std::array<std::string_view, 3> file_prefixes{"month-", "day-", ""};
constexpr UnixTime latest_start = UnixTime{1} << 37U;  // Well within the calendar's years.

/// After an upgrade there are 400 days to sum up, and the next cycle must not wait for them all.
constexpr int most_sums_at_once = 8;

/// A sum is put off so long while a part of it cannot be read, since that may pass or be mended.
constexpr UnixTime wait_for_repair = 2 * 24 * seconds_per_hour;

/// By `Span`. So many files stay whatever their size, since the next sum may need them.
constexpr std::array<std::size_t, 3> fewest_files{14, 34, 73};

Result<Usage> load(report::StoredJson& file, TimeRange range) {
  Usage usage;
  return file.load([&](const Json& json) { usage = usage_from(json, range.until - range.from); })
      .transform([&] { return std::move(usage); });
}

Result<std::size_t> save(report::StoredJson& file, Usage& usage) {
  fold_smallest(usage.core_seconds, UsageFiles::most_rows);
  return file.save(stored_usage(usage));
}

}  // namespace

Path UsageFiles::file_of(Part part) const {
  return folder_ / fmt::format("{}{}.json", file_prefixes.at(std::to_underlying(part.span)), part.start);
}

Result<UsageFiles::Sizes> UsageFiles::sizes() const {
  Sizes found;
  const auto files = list_folder(folder_);
  if (!files) return std::unexpected(files.error());
  for (const auto& file : *files) {
    const auto name = file.path().stem().string();
    const auto prefix = name.substr(0, name.find('-') + 1);  // Nothing, when npos wraps to 0.
    const auto* const known = std::ranges::find(file_prefixes, prefix);
    const auto start = parse_integer(name.substr(prefix.size()));
    if (known == file_prefixes.end() || !start || *start < 0 || *start > latest_start) continue;
    const Part part{*start, static_cast<Span>(known - file_prefixes.begin())};
    std::error_code gone;
    const auto size = file.file_size(gone);
    if (!gone && part.range().from == *start && file.path() == file_of(part)) found[part] = size;
  }
  return found;
}

void UsageFiles::open(UnixTime hour) {
  open_hour_ = hour;
  open_.clear();
  is_tidy_ = false;
  for (const auto span : all_spans) {
    const auto range = span_around(hour, span);
    const auto path = file_of({range.from, span});
    if (std::error_code ignored; span != Span::hour && !fs::exists(path, ignored)) continue;
    auto& [file, usage] = open_.emplace_back(report::StoredJson(path, format));
    usage = load(file, range).value_or(Usage{});  // `save` reports an unreadable file.
  }
}

Result<> UsageFiles::add(UnixTime hour, const Usage& usage) {
  if (hour != open_hour_) open(hour);
  Result<> outcome;
  for (auto& [file, sum] : open_) {
    if (const auto saved = save(file, sum += usage); !saved) outcome = std::unexpected(saved.error());
  }
  if (!is_tidy_) is_tidy_ = sum_up_and_trim();
  return outcome;
}

/// Returns false if there is more to do.
bool UsageFiles::sum_up_and_trim() const {
  auto files = sizes().value_or(Sizes{});
  int sums = 0;
  for (const auto span : {Span::day, Span::month}) {
    std::set<Part> missing;
    for (const auto part : files | std::views::keys) {
      const auto [from, until] = span_around(part.start, span);
      if (part.span > span && until <= *open_hour_ && !files.contains({from, span}))
        missing.insert({from, span});
    }
    for (const auto part : missing) {
      if (sums == most_sums_at_once) return false;
      const auto size = sum_up(part, files);
      if (!size) continue;
      files[part] = *size;
      ++sums;
    }
  }
  for (const auto span : all_spans) trim(files, span);
  return true;
}

Result<std::size_t> UsageFiles::sum_up(Part part, const Sizes& files) const {
  Usage sum;
  const auto unreadable = read(files, part.range(), part.span == Span::month ? Span::day : Span::hour,
                               [&](TimeRange, const Usage& usage) { sum += usage; });
  if (!unreadable.empty() && *open_hour_ < part.range().until + wait_for_repair)
    return std::unexpected(unreadable.front());
  report::StoredJson file(file_of(part), format);
  return save(file, sum);
}

void UsageFiles::trim(const Sizes& files, Span span) const {
  const auto index = std::to_underlying(span);
  std::uintmax_t taken = 0;
  std::size_t kept = 0;
  for (std::error_code ignored; const auto& [part, size] : files | std::views::reverse) {
    if (part.span != span) continue;
    taken += size;
    ++kept;
    const bool fits = taken <= room_.at(index) * 1'000'000 && kept <= most_files.at(index);
    const bool is_open = part.range() == span_around(*open_hour_, span);
    if (!fits && !is_open && kept > fewest_files.at(index)) fs::remove(file_of(part), ignored);
  }
}

Result<std::vector<std::string>> UsageFiles::read(TimeRange range, Span longest, const Reader& use) const {
  return sizes().transform([&](const Sizes& files) { return read(files, range, longest, use); });
}

std::vector<std::string> UsageFiles::read(const Sizes& files, TimeRange range, Span longest,
                                          const Reader& use) const {
  std::vector<std::string> unreadable;
  // A month comes before its first day, and that before its first hour.
  for (const auto part : files | std::views::keys) {
    if (part.span < longest || part.start < range.from || part.range().until > range.until) continue;
    report::StoredJson file(file_of(part), format);
    if (const auto usage = load(file, part.range())) {
      use(part.range(), *usage);
      range.from = part.range().until;
    } else {
      unreadable.push_back(usage.error());
    }
  }
  return unreadable;
}

}  // namespace glidepath::accounting
