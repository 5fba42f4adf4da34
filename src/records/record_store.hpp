#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/files.hpp"
#include "records/record.hpp"

namespace glidepath::records {

/// The folder of records. Each has a number, which goes on rising across restarts.
class RecordStore {
 public:
  struct Item {
    bool marks_change = false;
    std::uintmax_t size = 0;
  };

  /// Looks once at what is there. A folder that does not exist holds nothing.
  static Result<RecordStore> open(const Path& state_dir);

  [[nodiscard]] const std::map<Count, Item>& items() const { return items_; }
  [[nodiscard]] Result<Summary> summary(Count number) const;
  [[nodiscard]] Result<Record> record(Count number) const;

  /// Adds a record, after making way for it within `room` bytes.
  Result<> add(const std::string& bytes, bool marks_change, std::uintmax_t room);

 private:
  explicit RecordStore(Path folder) : folder_(std::move(folder)) {}
  [[nodiscard]] Path file_of(Count number) const;
  void trim(std::uintmax_t to);

  Path folder_;
  std::map<Count, Item> items_;
  Count next_ = 1;
};

}  // namespace glidepath::records
