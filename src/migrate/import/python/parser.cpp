#include <algorithm>
#include <array>
#include <optional>
#include <ranges>

#include "migrate/import/python/syntax.hpp"

namespace glidepath::python {
namespace {

// The parser and the translator both recurse, so these bound their stacks.
constexpr int most_brackets = 50;
constexpr std::size_t deepest_tree = 300;
constexpr std::size_t largest_tree = 20'000;

/// From the loosest to the tightest.
constexpr std::array<std::string_view, 6> binary_operators{"|", "^", "&", "<< >>", "+ -", "* / // %"};

template <class... Nodes>
std::vector<Node> nodes(Nodes... each) {
  std::vector<Node> all;
  (all.push_back(std::move(each)), ...);
  return all;
}

class Parser {
  using enum Node::Type;

 public:
  explicit Parser(std::string_view source) : source_(source), tokens_(tokenize(source)) {}

  Node whole() {
    auto node = expression();
    if (tokens_[next_].type != Token::Type::end) refuse("not valid Python");
    return node;
  }

 private:
  [[noreturn]] void refuse(const char* reason) const {
    const auto& token = tokens_[next_];
    Untranslatable error(token.type == Token::Type::end ? "it ends too early; is a bracket left open?"
                                                        : reason);
    error.source = {token.source.begin(), source_.end()};
    throw std::move(error);
  }

  [[nodiscard]] bool at(std::string_view word) const { return tokens_[next_].source == word; }

  bool accept(std::string_view word) {
    if (!at(word)) return false;
    ++next_;
    return true;
  }

  std::optional<std::string> accept_any(std::string_view words) {
    for (const auto word : split(words, " ")) {
      if (accept(word)) return std::string(word);
    }
    return std::nullopt;
  }

  void expect(std::string_view word) {
    if (!accept(word)) refuse("not valid Python");
  }

  std::string identifier() {
    if (tokens_[next_].type != Token::Type::name) refuse("not valid Python");
    return std::string(tokens_[next_++].source);
  }

  /// A node that spans from token `first` to the last one read.
  [[nodiscard]] Node make(Node::Type type, std::size_t first, std::string word = {},
                          std::vector<Node> parts = {}) const {
    Node node{.type = type,
              .source = {tokens_[first].source.begin(), tokens_[next_ - 1].source.end()},
              .word = std::move(word),
              .parts = std::move(parts)};
    for (const auto& part : node.parts) {
      node.depth = std::max(node.depth, part.depth + 1);
      node.size += part.size;
    }
    if (node.depth > deepest_tree || node.size > largest_tree) throw Untranslatable("it is too large");
    return node;
  }

  Node nested(auto read) {
    if (++nesting_ > most_brackets) throw Untranslatable("it is nested too deeply");
    auto node = read();
    --nesting_;
    return node;
  }

  [[nodiscard]] Node joined(Node::Type type, std::size_t first, std::vector<Node> operands) const {
    auto node = std::move(operands.back());
    operands.pop_back();
    for (auto& left : operands | std::views::reverse)
      node = make(type, first, {}, nodes(std::move(left), std::move(node)));
    return node;
  }

  Node expression() {
    return nested([&] {
      const auto first = next_;
      auto node = disjunction();
      if (!accept("if")) return node;
      auto condition = disjunction();
      expect("else");
      return make(conditional, first, {}, nodes(std::move(condition), std::move(node), expression()));
    });
  }

  Node disjunction() {
    const auto first = next_;
    auto operands = nodes(conjunction());
    while (accept("or")) operands.push_back(conjunction());
    return joined(either, first, std::move(operands));
  }

  Node conjunction() {
    const auto first = next_;
    auto operands = nodes(inversion());
    while (accept("and")) operands.push_back(inversion());
    return joined(both, first, std::move(operands));
  }

  Node inversion() {
    const auto first = next_;
    if (!accept("not")) return comparisons();
    return make(negation, first, {}, nodes(nested([&] { return inversion(); })));
  }

  std::optional<std::string> comparison_operator() {
    if (accept("is")) return accept("not") ? "is not" : "is";
    if (!accept("not")) return accept_any("== != < <= > >= in");
    expect("in");
    return "not in";
  }

  // An expression has no side effects, so the middle of `a < b < c` may be evaluated twice.
  Node comparisons() {
    const auto first = next_;
    auto left = operation(0);
    std::vector<Node> links;
    while (const auto word = comparison_operator()) {
      auto right = operation(0);
      links.push_back(make(comparison, first, *word, nodes(std::move(left), right)));
      left = std::move(right);
    }
    return links.empty() ? left : joined(both, first, std::move(links));
  }

  Node operation(std::size_t level) {
    if (level == binary_operators.size()) return factor();
    const auto first = next_;
    auto node = operation(level + 1);
    while (const auto word = accept_any(binary_operators.at(level)))
      node = make(binary, first, *word, nodes(std::move(node), operation(level + 1)));
    return node;
  }

  Node factor() {
    const auto first = next_;
    const auto inner = [&] { return nested([&] { return factor(); }); };
    if (const auto sign = accept_any("+ - ~")) {
      auto zero = make(literal, first);
      zero.value = std::int64_t{0};
      return make(binary, first, *sign, nodes(std::move(zero), inner()));
    }
    auto node = primary();
    return accept("**") ? make(binary, first, "**", nodes(std::move(node), inner())) : node;
  }

  Node primary() {
    const auto first = next_;
    auto node = atom();
    while (const auto opening = accept_any(". ( [")) {
      auto parts = nodes(std::move(node));
      if (opening == ".") {
        node = make(attribute, first, identifier(), std::move(parts));
      } else if (opening == "(") {
        read_arguments(parts);
        node = make(call, first, {}, std::move(parts));
      } else {
        const auto type = read_index(parts);
        node = make(type, first, {}, std::move(parts));
      }
    }
    return node;
  }

  void read_arguments(std::vector<Node>& parts) {
    while (!accept(")")) {
      const auto first = next_;
      if (tokens_[next_].type == Token::Type::name && tokens_[next_ + 1].source == "=") {
        auto word = identifier();
        expect("=");
        parts.push_back(make(keyword, first, std::move(word), nodes(expression())));
      } else {
        auto argument = expression();
        parts.push_back(at("for") ? loop("generator", first, std::move(argument)) : std::move(argument));
      }
      if (!at(")")) expect(",");
    }
  }

  Node::Type read_index(std::vector<Node>& parts) {
    const auto bound = [&] { return at(":") || at("]") ? make(literal, next_ - 1) : expression(); };
    if (at("]")) refuse("not valid Python");
    parts.push_back(bound());
    const bool is_slice = accept(":");
    if (is_slice) parts.push_back(bound());
    if (at(":")) refuse("no translation for a slice with a step");
    expect("]");
    return is_slice ? slice : subscript;
  }

  Node loop(const std::string& word, std::size_t first, Node element) {
    expect("for");
    const auto variable = next_;
    auto parts = nodes(std::move(element), make(name, variable, identifier()));
    if (!accept("in")) refuse("no translation for a loop over several variables");
    parts.push_back(nested([&] { return disjunction(); }));
    while (accept("if")) parts.push_back(nested([&] { return disjunction(); }));
    if (at("for")) refuse("no translation for a second `for`");
    return make(comprehension, first, word, std::move(parts));
  }

  Node brackets(std::string word, std::string_view closing) {
    const auto first = next_ - 1;
    std::vector<Node> items;
    if (word == "set" && at(closing)) word = "dict";
    while (!accept(closing)) {
      items.push_back(expression());
      if (items.size() == 1 && at("for")) {
        auto node = loop(word == "tuple" ? "generator" : word, first, std::move(items[0]));
        expect(closing);
        return node;
      }
      if (items.size() == 1 && word == "tuple" && accept(closing)) return std::move(items[0]);
      if (items.size() == 1 && word == "set" && at(":")) word = "dict";
      if (word == "dict") {
        expect(":");
        items.push_back(expression());
      }
      if (!at(closing)) expect(",");
    }
    return make(display, first, word, std::move(items));
  }

  Node atom() {
    const auto first = next_;
    if (accept("(")) return brackets("tuple", ")");
    if (accept("[")) return brackets("list", "]");
    if (accept("{")) return brackets("set", "}");
    if (at("lambda")) refuse("no translation for lambda");
    Value value;
    if (const auto word = accept_any("True False None")) {
      if (word != "None") value = word == "True";
    } else if (tokens_[next_].type == Token::Type::literal) {
      value = tokens_[next_++].value;
      while (value.string() && tokens_[next_].value.string())
        value = std::string(*value.string()).append(*tokens_[next_++].value.string());
    } else {
      if (accept_any("and or not if else for in is")) refuse("not valid Python");
      return make(name, first, identifier());
    }
    auto node = make(literal, first);
    node.value = std::move(value);
    return node;
  }

  std::string_view source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int nesting_ = 0;
};

}  // namespace

Node parse(std::string_view source) { return Parser(source).whole(); }

}  // namespace glidepath::python
