#pragma once

#include <vector>

#include "base/files.hpp"
#include "report/accounting/meter.hpp"
#include "report/stored_json.hpp"

namespace glidepath::accounting {

/// The folder state_dir/accounting, with one file for each hour.
class UsageStore {
 public:
  static constexpr Count format = 1;
  /// 400 days. Files are counted and not dated, so a clock that jumps ahead deletes none.
  static constexpr std::size_t most_hours = 9600;
  static constexpr std::uintmax_t room = 250'000'000;

  explicit UsageStore(const Path& state_dir) : folder_(state_dir / "accounting") {}

  /// Adds to what that hour already holds. If the write fails, the next one in that hour makes up for it.
  Result<> add(UnixTime hour, const Usage& usage);

  /// Hands over the hours that start from `from` to `until`, in order. Returns why any could not be read.
  Result<std::vector<std::string>> read(UnixTime from, UnixTime until,
                                        const std::function<void(UnixTime, const Usage&)>& use) const;

  [[nodiscard]] Meter::Sites load_sites();
  Result<> save_sites(const Meter::Sites& sites);

 private:
  [[nodiscard]] Path file_of(UnixTime hour) const;
  [[nodiscard]] Result<std::map<UnixTime, std::uintmax_t>> sizes() const;
  void open(UnixTime hour);
  void trim() const;

  Path folder_;
  std::optional<UnixTime> open_hour_;
  report::StoredJson open_file_{{}, format};
  Usage open_usage_;
  report::StoredJson sites_file_{folder_ / "sites.json", format};
  Meter::Sites saved_sites_;
};

}  // namespace glidepath::accounting
