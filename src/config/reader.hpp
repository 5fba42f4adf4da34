#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/enum.hpp"
#include "base/files.hpp"
#include "base/time.hpp"

namespace YAML {
class Node;
}

/// Typed access to a YAML file that reports every mistake, each with its file, line and key.
namespace glidepath::config {

struct Problem {
  bool fatal = true;
  int line = 0;
  std::string text;  // "FILE:LINE: KEY: what is wrong"
};

class Document;
class Section;

/// The value under one key, or its absence. Reading an absent or bad value leaves the target alone.
class Field {
 public:
  /// Whether the key was written.
  explicit operator bool() const { return node_ != nullptr; }
  [[nodiscard]] bool is_scalar() const;
  [[nodiscard]] bool is_section() const;

  /// Whether a scalar was written without quotes, so that `8` can be told from `"8"`.
  [[nodiscard]] bool is_plain() const;

  /// Whether the files that the document names may be looked at.
  [[nodiscard]] bool checks_files() const;

  /// Reports the key if it is absent.
  [[nodiscard]] Field required() const;

  // Each returns whether it stored a value. Numbers are never negative.
  bool read(std::string& text) const;
  bool read(bool& flag) const;
  bool read(std::int64_t& count) const;
  bool read(double& number) const;
  bool read(Seconds& duration) const;
  bool read(Path& path) const;  // Relative to the file's folder.

  /// Letters, digits and the characters in `punctuation`.
  bool read_name(std::string& name, std::string_view punctuation) const;

  /// One of a few words, in any letter case.
  template <class T>
  void choose(T& target,
              std::initializer_list<std::pair<const char*, std::type_identity_t<T>>> options) const {
    std::vector<std::string> words;
    for (const auto& option : options) words.emplace_back(option.first);
    if (const auto index = find_word(words)) target = std::data(options)[*index].second;
  }

  /// The name of one of its values.
  template <NamedEnum Enum>
  void choose(Enum& target) const {
    std::vector<std::string> words(all_values<Enum>.size());
    std::ranges::transform(all_values<Enum>, words.begin(), [](Enum value) { return to_string(value); });
    if (const auto index = find_word(words)) target = all_values<Enum>[*index];
  }

  /// The items of a list. A lone value counts as a list of one.
  [[nodiscard]] std::vector<Field> items() const;

  /// A mapping whose keys the file's author chooses, with those that `<<` merges into it.
  [[nodiscard]] std::vector<std::pair<std::string, Field>> named_items() const;

  /// A mapping whose keys we choose.
  [[nodiscard]] Section section() const;

  void error(std::string_view message) const;
  void warn(std::string_view message) const;

 private:
  friend class Document;
  friend class Section;
  Field(Document* document, std::shared_ptr<const YAML::Node> node, std::string key, int line)
      : document_(document), node_(std::move(node)), key_(std::move(key)), line_(line) {}

  [[nodiscard]] std::optional<std::size_t> find_word(const std::vector<std::string>& words) const;
  [[nodiscard]] bool has_tag() const;
  [[nodiscard]] std::string key_of(std::string_view child) const;

  Document* document_;
  std::shared_ptr<const YAML::Node> node_;
  std::string key_;
  int line_;
  bool excused_ = false;  // Its parent was already reported, so its absence is no news.
};

/// A mapping. On destruction it reports each key that nobody asked for, with the nearest known one.
class Section {
 public:
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  ~Section();

  Field operator[](const std::string& key);

  /// For a key that no longer exists: says what to do in its place, and never suggests it.
  void refuse(const std::string& key, std::string_view message);

 private:
  friend class Field;
  explicit Section(const Field& self) : self_(self), written_(self.named_items()) {}

  Field self_;
  std::vector<std::pair<std::string, Field>> written_;
  std::vector<std::string> known_;
};

class Document {
 public:
  /// `file` names the text in messages, and anchors relative paths.
  Document(Path file, const std::string& text, bool checks_files = true);

  /// Absent if the text is not YAML.
  [[nodiscard]] Field root() { return {this, root_, "", 1}; }

  /// In the file's order.
  [[nodiscard]] std::vector<Problem> problems() const;

 private:
  friend class Field;
  void report(bool fatal, int line, std::string_view message);

  Path file_;
  std::string text_;
  bool checks_files_;
  std::shared_ptr<const YAML::Node> root_;
  std::vector<Problem> problems_;
};

}  // namespace glidepath::config
