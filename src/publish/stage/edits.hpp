#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/count.hpp"
#include "base/files.hpp"

/// Tells which of two copies of an editable file is the later one, without trusting a clock.
namespace glidepath::stage {

/// A version vector: how many edits of each copy have gone into a file's content.
struct Edits {
  std::map<std::string, Count> by_copy;

  [[nodiscard]] bool include(const Edits& other) const;

  /// A space and a word for each copy.
  [[nodiscard]] std::string text() const;
  static std::optional<Edits> parse(std::span<const std::string_view> words);

  bool operator==(const Edits&) const = default;
};

/// Counts an edit if `sha1`, which the file has now, is not what was last noted. Following its source is no
/// edit, since each instance does that on its own.
Result<Edits> note_edits(const Path& file, const std::string& sha1, std::string_view instance);

/// Notes that the file has the content `sha1` of another copy, and so also that one's edits.
Result<> adopt_edits(const Path& file, const std::string& sha1, const Edits& edits);

}  // namespace glidepath::stage
