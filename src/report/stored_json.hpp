#pragma once

#include <functional>

#include "base/count.hpp"
#include "base/files.hpp"
#include "base/json.hpp"

namespace glidepath::report {

/// A file in state_dir that no decision depends on: a JSON object with its `format`.
class StoredJson {
 public:
  StoredJson(Path file, Count format) : file_(std::move(file)), format_(format) {}

  /// Hands the file to `use`, which may throw at what it does not expect. A missing file is no failure.
  Result<> load(const std::function<void(const Json&)>& use);

  /// Returns the file's size. Refuses to replace a file that `load` could not read, which a newer version may
  /// have written, and to take the last of the disk, which the state needs.
  Result<std::size_t> save(Json content);

 private:
  [[nodiscard]] bool is_absent() const;
  Result<> read(const std::function<void(const Json&)>& use) const;

  Path file_;
  Count format_;
  Result<> loaded_;
};

}  // namespace glidepath::report
