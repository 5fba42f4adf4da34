#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace glidepath::importer {

inline constexpr std::size_t largest_xml = std::size_t{4} << 20U;
inline constexpr std::size_t deepest_xml = 32;

using Comments = std::vector<std::string>;

/// An XML attribute, or the default of one that was left out.
struct Setting {
  std::string name;
  std::string value;
  int line = 0;
  bool written = false;
  bool read = false;

  explicit operator bool() const { return written; }

  /// As GlideinWMS reads most booleans: any other word is false.
  [[nodiscard]] bool is_true() const;
};

/// An element that remembers what has been read from it, so that nothing can be left behind unnoticed.
struct Element {
  std::string name;
  int line = 0;
  bool read = false;
  std::vector<Setting> settings{};
  std::list<Element> children{};
  Comments comments{};          // Those before it, and any that follows it on the same line.
  Comments closing_comments{};  // Those after its last child.
  int text_line = 0;            // Where it first holds text, if it does.

  Setting get(std::string_view attribute, std::string_view fallback = "");

  /// The last child of this name, as in GlideinWMS, or else an empty one.
  Element& operator[](std::string_view child);

  std::vector<Element*> all(std::string_view child);

  /// Its own comments and its `comment` attribute. Each is handed out only once.
  Comments take_comments();

  /// The same, with all that are left inside it.
  Comments take_all_comments();
};

/// Loads nothing but `text`. An error starts with its line number.
Result<Element> parse_xml(std::string_view text);

}  // namespace glidepath::importer
