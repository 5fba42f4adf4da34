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
constexpr std::uintmax_t megabyte = 1'000'000;
constexpr UnixTime latest_start = UnixTime{1} << 37U;  // Well within the calendar's years.

/// After an upgrade there are 400 days to sum up, and the next cycle must not wait for them all.
constexpr int most_sums_at_once = 8;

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

/// Returns the file's new size.
Result<std::size_t> fold_file(const Path& path, TimeRange range, std::size_t most_bytes) {
  report::StoredJson file(path, UsageFiles::format);
  return load(file, range).and_then([&](Usage usage) {
    for (auto rows = usage.core_seconds.size(); rows > 0;) {
      const auto size = dump(stored_usage(usage)).size();
      if (size <= most_bytes) break;
      rows = rows * most_bytes / size * 9 / 10;
      fold_smallest(usage.core_seconds, rows);
    }
    return save(file, usage);
  });
}

bool any_overlaps(const TimeRanges& ranges, TimeRange range) {
  return std::ranges::any_of(ranges, [&](TimeRange each) { return each.overlaps(range); });
}

}  // namespace

void UsageFiles::Losses::add(TimeRange range) {
  cut_out(ranges, range);
  ranges.push_back(range);
}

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
    // A sum that lacks this hour takes all of it from the hour's own file.
    if (span != Span::hour && any_overlaps(usage.lacks, span_around(hour, Span::hour))) open_.pop_back();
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
  if (when_full_ == WhenFull::fold_largest) {
    for (const auto span : {Span::day, Span::month}) fold_to_fit(files, span);
  }
  for (const auto span : all_spans) trim(files, span);
  return true;
}

/// Makes a sum, or adds to one what it lacks.
Result<std::size_t> UsageFiles::sum_up(Part part, const Sizes& files) const {
  Usage sum;
  Losses losses;
  read(files, part.range(), part.span, [&](TimeRange, const Usage& usage) { sum += usage; }, losses);
  sum.lacks = std::move(losses.ranges);
  report::StoredJson file(file_of(part), format);
  return save(file, sum);
}

void UsageFiles::fold_to_fit(Sizes& files, Span span) const {
  const auto room = room_.at(std::to_underlying(span)) * megabyte;
  const auto share = room / most_files.at(std::to_underlying(span));
  std::uintmax_t taken = 0;
  std::multimap<std::uintmax_t, Part, std::greater<>> oversized;
  for (const auto& [part, size] : files) {
    if (part.span != span) continue;
    taken += size;
    if (size > share) oversized.emplace(size, part);
  }
  for (const auto& [size, part] : oversized) {
    if (taken <= room) break;
    files[part] = fold_file(file_of(part), part.range(), share).value_or(size);
    taken = taken - size + files[part];
  }
}

std::vector<UsageFiles::Part> UsageFiles::beyond_limits(const Sizes& files, Span span) const {
  const auto index = std::to_underlying(span);
  std::vector<Part> beyond;
  std::uintmax_t taken = 0;
  std::size_t kept = 0;
  for (const auto& [part, size] : files | std::views::reverse) {
    if (part.span != span) continue;
    taken += size;
    ++kept;
    const bool fits = taken <= room_.at(index) * megabyte && kept <= most_files.at(index);
    const bool is_open = part.range() == span_around(*open_hour_, span);
    if (!fits && !is_open && kept > fewest_files.at(index)) beyond.push_back(part);
  }
  return beyond;
}

void UsageFiles::trim(Sizes& files, Span span) const {
  const auto going = beyond_limits(files, span);
  std::set<Part> sums;
  for (const auto part : going) {
    for (const auto longer : {Span::day, Span::month}) {
      if (longer < span) sums.insert({span_around(part.start, longer).from, longer});
    }
  }
  // This is the last chance for a sum that lacks one of them.
  for (const auto sum : sums) {
    report::StoredJson file(file_of(sum), format);
    if (!load(file, sum.range()).value_or(Usage{}).lacks.empty()) std::ignore = sum_up(sum, files);
  }
  for (std::error_code ignored; const auto part : going) {
    fs::remove(file_of(part), ignored);
    files.erase(part);
  }
}

Result<UsageFiles::Losses> UsageFiles::read(TimeRange range, Span longest, const Reader& use) const {
  return sizes().transform([&](const Sizes& files) {
    Losses losses;
    read(files, range, longest, use, losses);
    return losses;
  });
}

void UsageFiles::read(const Sizes& files, TimeRange range, Span longest, const Reader& use,
                      Losses& losses) const {
  // A month comes before its first day, and that before its first hour.
  for (const auto part : files | std::views::keys) {
    if (part.span < longest || part.start < range.from || part.range().until > range.until) continue;
    report::StoredJson file(file_of(part), format);
    const auto usage = load(file, part.range());
    if (!usage) {
      losses.add(part.range());
      losses.reasons.push_back(usage.error());
      continue;
    }
    use(part.range(), *usage);
    cut_out(losses.ranges, part.range());
    range.from = part.range().until;
    for (const auto lacking : usage->lacks) read_lacking(files, part, lacking, use, losses);
  }
}

void UsageFiles::read_lacking(const Sizes& files, Part sum, TimeRange range, const Reader& use,
                              Losses& losses) const {
  range = {std::max(range.from, sum.start), std::min(range.until, sum.range().until)};
  if (sum.span == Span::hour || range.from >= range.until) return;  // We write no such file.
  const auto known_reasons = losses.reasons.size();
  losses.add(range);
  read(files, range, sum.span == Span::month ? Span::day : Span::hour, use, losses);
  if (losses.reasons.size() == known_reasons && any_overlaps(losses.ranges, range)) {
    losses.reasons.push_back(fmt::format("{} lacks {} to {}, whose file could not be read and is gone",
                                         file_of(sum).string(), format_time(range.from),
                                         format_time(range.until)));
  }
}

}  // namespace glidepath::accounting
