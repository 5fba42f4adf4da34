#pragma once

#include <vector>

#include "base/files.hpp"
#include "report/accounting/meter.hpp"

namespace glidepath::accounting {

/// The folder state_dir/accounting, with one file for each hour.
class UsageStore {
 public:
  static constexpr Count format = 1;
  static constexpr std::chrono::days kept_for{400};
  static constexpr std::uintmax_t room = 250'000'000;

  struct Sum {
    Usage usage;
    std::vector<std::string> unreadable;  // Why some hours are missing.
  };

  explicit UsageStore(const Path& state_dir) : folder_(state_dir / "accounting") {}

  /// Adds to what that hour already holds. If the write fails, the next one in that hour makes up for it.
  Result<> add(UnixTime hour, const Usage& usage);

  /// Over the hours that start from `from` to `until`.
  [[nodiscard]] Result<Sum> sum(UnixTime from, UnixTime until) const;

  [[nodiscard]] Meter::Sites load_sites() const;
  Result<> save_sites(const Meter::Sites& sites);

 private:
  [[nodiscard]] Path file_of(UnixTime hour) const;
  [[nodiscard]] Result<std::map<UnixTime, std::uintmax_t>> sizes() const;
  [[nodiscard]] Result<Usage> load(UnixTime hour) const;
  void open(UnixTime hour);
  void trim(UnixTime now) const;

  Path folder_;
  std::optional<UnixTime> open_hour_;
  Usage open_usage_;
  Meter::Sites saved_sites_;
};

}  // namespace glidepath::accounting
