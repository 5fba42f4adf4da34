#pragma once

#include <array>
#include <vector>

#include "base/files.hpp"
#include "report/accounting/calendar.hpp"
#include "report/accounting/usage.hpp"
#include "report/stored_json.hpp"

namespace glidepath::accounting {

/// A folder with a file for each hour, and one that sums up each day and month that has ended. The sums
/// outlast the hours, and let a year be read from few files.
class UsageFiles {
 public:
  static constexpr Count format = 1;
  static constexpr std::size_t most_rows = 20000;

  /// By `Span`: ten years, 800 days and 400 days. Files are counted and not dated, so a clock that jumps
  /// ahead deletes none.
  static constexpr std::array<std::size_t, 3> most_files{120, 800, 9600};

  /// By `Span`.
  using Megabytes = std::array<std::uintmax_t, 3>;
  using Reader = std::function<void(TimeRange, const Usage&)>;

  /// What makes room among the days and months. Users choose some names, and must not push out the past.
  enum class WhenFull : std::uint8_t { drop_oldest, fold_largest };

  /// What could not be read.
  struct Losses {
    TimeRanges ranges;  // Those that no other file made up for.
    std::vector<std::string> reasons;

    void add(TimeRange range);
  };

  UsageFiles(Path folder, Megabytes room, WhenFull when_full = WhenFull::drop_oldest)
      : folder_(std::move(folder)), room_(room), when_full_(when_full) {}

  /// Adds to what that hour already holds. If the write fails, the next one in that hour makes up for it.
  Result<> add(UnixTime hour, const Usage& usage);

  /// Hands over, in order, the fewest files that cover a range of whole hours, with none longer than
  /// `longest`. A sum that lacks a part is followed by that part, if it can now be read.
  Result<Losses> read(TimeRange range, Span longest, const Reader& use) const;

 private:
  struct Part {
    UnixTime start;
    Span span;

    [[nodiscard]] TimeRange range() const { return span_around(start, span); }
    auto operator<=>(const Part&) const = default;
  };
  using Sizes = std::map<Part, std::uintmax_t>;

  struct OpenFile {
    report::StoredJson file;
    Usage usage;
  };

  [[nodiscard]] Path file_of(Part part) const;
  [[nodiscard]] Result<Sizes> sizes() const;
  void read(const Sizes& files, TimeRange range, Span longest, const Reader& use, Losses& losses) const;
  void read_lacking(const Sizes& files, Part sum, TimeRange range, const Reader& use, Losses& losses) const;
  void open(UnixTime hour);
  [[nodiscard]] bool sum_up_and_trim() const;
  [[nodiscard]] Result<std::size_t> sum_up(Part part, const Sizes& files) const;
  void fold_to_fit(Sizes& files, Span span) const;
  [[nodiscard]] std::vector<Part> beyond_limits(const Sizes& files, Span span) const;
  void trim(Sizes& files, Span span) const;

  Path folder_;
  Megabytes room_;
  WhenFull when_full_;
  std::optional<UnixTime> open_hour_;
  std::vector<OpenFile> open_;  // The hour. If the clock was set back, also the sums that already hold it.
  bool is_tidy_ = false;
};

}  // namespace glidepath::accounting
