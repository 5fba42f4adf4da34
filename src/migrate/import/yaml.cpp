#include "migrate/import/yaml.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <optional>
#include <ranges>

#include "base/text.hpp"

namespace glidepath::importer::yaml {
namespace {

using Style = Node::Style;
constexpr auto npos = std::string_view::npos;

/// Some readers take these for line breaks, or for a byte-order mark.
constexpr std::array awkward{"\u2028", "\u2029", "\ufeff"};

bool is_printable(std::string_view text) {
  return is_plain_text(text) && !text.contains('\t') &&
         std::ranges::none_of(awkward, [&](const char* each) { return text.contains(each); });
}

/// By the rules of YAML 1.1 too, since scripts may read the file.
bool needs_quotes(std::string_view text, bool in_brackets) {
  constexpr std::array words{"true", "false", "yes", "no", "on", "off",  "y",
                             "n",    "null",  "~",   "=",  "<<", ".inf", ".nan"};
  if (text.empty() || trim(text) != text || std::ranges::contains(words, lower(text))) return true;
  const bool is_numeric = std::string_view("0123456789.").contains(text[0]) &&
                          text.find_first_not_of("0123456789abcdefABCDEFxo_:.+-TZ ") == npos;
  return is_numeric || std::string_view("+-?:,[]{}#&*!|>'\"%@`").contains(text[0]) || text.contains(": ") ||
         text.contains(" #") || text.ends_with(':') || (in_brackets && text.find_first_of(",[]{}?:") != npos);
}

std::string escaped(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string result;
  for (const auto* next = text.begin(); next != text.end();) {
    const auto point = utf::utf_traits<char>::decode(next, text.end());
    if (point >= ' ' && point <= '~' && point != '"' && point != '\\') {
      result += static_cast<char>(point);
    } else {
      result += point > 0xffff ? fmt::format("\\U{:08x}", utf::is_valid_codepoint(point) ? point : 0xfffd)
                               : fmt::format("\\u{:04x}", point);
    }
  }
  return fmt::format("\"{}\"", result);
}

std::string scalar(const std::string& text, bool in_brackets) {
  if (!is_printable(text)) return escaped(text);
  if (!needs_quotes(text, in_brackets)) return text;
  if (text.find_first_of("\"\\") == npos) return fmt::format("\"{}\"", text);
  return fmt::format("'{}'", boost::replace_all_copy(text, "'", "''"));
}

std::optional<std::string> on_one_line(const Node& node, bool in_brackets) {
  if (node.style == Style::text) return scalar(node.value, in_brackets);
  if (node.style == Style::word) return node.value;
  if (!node.compact) return std::nullopt;
  std::vector<std::string> parts;
  for (const auto& child : node.children) {
    if (!child.comments.empty() || !child.anchor.empty()) return std::nullopt;
    if (child.is_empty()) continue;
    const auto part = on_one_line(child, true);
    if (!part) return std::nullopt;
    parts.push_back(node.style == Style::list ? *part
                                              : fmt::format("{}: {}", scalar(child.key, true), *part));
  }
  const auto inside = fmt::to_string(fmt::join(parts, ", "));
  return node.style == Style::list ? "[" + inside + "]" : "{" + inside + "}";
}

/// The comment's lines, less the indentation that they had in the XML.
std::vector<std::string> comment_lines(std::string comment) {
  boost::replace_all(comment, "\t", "        ");
  for (const auto* each : awkward) boost::replace_all(comment, each, " ");
  auto lines = split(comment, "\r\n");
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  auto margin = npos;
  for (const auto line : lines | std::views::drop(1)) margin = std::min(margin, line.find_first_not_of(' '));
  std::vector<std::string> result;
  for (const auto line : lines) {
    const auto indent = result.empty() ? 0 : line.find_first_not_of(' ') - margin;
    result.push_back(std::string(indent, ' ') + printable(trim(line)));
  }
  return result;
}

class Writer {
 public:
  std::string out;

  void write_children(const Node& parent, const std::string& indent) {
    for (const auto& child : parent.children) {
      if (child.spaced && !child.is_empty() && !out.empty() && !out.ends_with(":\n")) out += '\n';
      for (const auto& comment : child.comments) write_comment(comment, indent);
      if (child.is_empty()) {
        write_children(child, indent);
      } else {
        auto head = indent + (parent.style == Style::list ? "-" : scalar(child.key, false) + ":");
        if (!child.anchor.empty()) head += " &" + child.anchor;
        write_entry(head, child, indent + "  ");
      }
    }
  }

 private:
  void write_comment(const std::string& comment, const std::string& indent) {
    for (const auto& line : comment_lines(comment)) out += fmt::format("{}# {}\n", indent, line);
  }

  void write_entry(const std::string& head, const Node& node, const std::string& indent) {
    const auto line = on_one_line(node, false);
    if (line && (!node.compact || head.size() + line->size() < width)) {
      out += fmt::format("{} {}\n", head, *line);
    } else if (node.style == Style::folded) {
      const auto lines = split(node.value, "\n");
      out += std::ranges::all_of(lines, is_printable)
                 ? fmt::format("{} >-\n{}{}\n", head, indent, fmt::join(lines, "\n" + indent))
                 : fmt::format("{} {}\n", head, escaped(node.value));
    } else if (head.ends_with('-')) {
      const auto start = out.size();
      write_children(node, indent);
      out.replace(start, head.size(), head);
    } else {
      out += head + '\n';
      write_children(node, indent);
    }
  }
};

}  // namespace

bool Node::is_empty() const {
  return (style == Style::mapping || style == Style::list) && std::ranges::all_of(children, &Node::is_empty);
}

Node& Node::add(std::string child_key, Node child, Comments above) {
  child.key = std::move(child_key);
  child.comments.insert(child.comments.begin(), above.begin(), above.end());
  return children.emplace_back(std::move(child));
}

std::string write(const Node& document) {
  Writer writer;
  writer.write_children(document, "");
  return std::move(writer.out);
}

}  // namespace glidepath::importer::yaml
