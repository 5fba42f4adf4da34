#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "migrate/import/xml.hpp"

/// Writes YAML as a person would lay it out. yaml-cpp's emitter can neither fold a value nor indent a
/// comment.
namespace glidepath::importer::yaml {

inline constexpr std::size_t width = 110;

struct Node {
  enum class Style : std::uint8_t {
    text,    // Quoted where YAML would take it for anything else.
    word,    // A number, flag or duration, written as it is.
    folded,  // Lines, which YAML joins.
    mapping,
    list,
  };
  Style style = Style::mapping;
  std::string value{};
  bool compact = false;  // On one line if it fits.
  bool spaced = false;   // With an empty line before it.
  std::string key{};
  std::string anchor{};  // A name by which later nodes repeat this one.
  Comments comments{};
  std::vector<Node> children{};

  /// A mapping or list with nothing in it is left out, all but its comments.
  [[nodiscard]] bool is_empty() const;

  Node& add(std::string child_key, Node child, Comments above = {});
  Node& add(Node item, Comments above = {}) { return add("", std::move(item), std::move(above)); }
  void remark(Comments remarks) { add({}, std::move(remarks)); }
};

inline Node text(std::string value) { return {.style = Node::Style::text, .value = std::move(value)}; }
inline Node word(std::string value) { return {.style = Node::Style::word, .value = std::move(value)}; }
inline Node flag(bool value) { return word(value ? "true" : "false"); }
inline Node mapping() { return {}; }
inline Node list() { return {.style = Node::Style::list}; }
inline Node compact(Node node) {
  node.compact = true;
  return node;
}

std::string write(const Node& document);

}  // namespace glidepath::importer::yaml
