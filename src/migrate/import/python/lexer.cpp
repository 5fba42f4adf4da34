#include <algorithm>
#include <boost/locale/utf.hpp>
#include <charconv>

#include "migrate/import/python/syntax.hpp"

namespace glidepath::python {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return is_name({&c, 1}, "_"); }

class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source), start_(source) {}

  Token next() {
    skip_blanks();
    start_ = rest_;
    if (rest_.empty()) return {Token::Type::end, rest_};
    if (is_digit(rest_[0]) || (rest_[0] == '.' && rest_.size() > 1 && is_digit(rest_[1]))) return number();
    while (!rest_.empty() && is_word(rest_[0])) take(1);
    const auto word = taken();
    const bool is_prefix = word.size() <= 2 && word.find_first_not_of("rRuUbBfF") == std::string_view::npos;
    if (is_prefix && (rest_.starts_with('"') || rest_.starts_with('\''))) return string(lower(word));
    if (!word.empty()) return {Token::Type::name, word};
    for (const std::string_view symbol : {"==", "!=", "<=", ">=", "//", "**", "<<", ">>"}) {
      if (rest_.starts_with(symbol)) return {Token::Type::symbol, take(2)};
    }
    if (!std::string_view("()[]{},:.+-*/%&|^~<>=").contains(rest_[0])) refuse("not valid Python");
    return {Token::Type::symbol, take(1)};
  }

 private:
  std::string_view take(std::size_t count) {
    const auto text = rest_.substr(0, count);
    rest_.remove_prefix(text.size());
    return text;
  }

  [[nodiscard]] std::string_view taken() const { return start_.substr(0, start_.size() - rest_.size()); }

  [[noreturn]] void refuse(const char* reason) const {
    Untranslatable error(reason);
    error.source = start_;
    throw std::move(error);
  }

  void skip_blanks() {
    while (true) {
      take(rest_.find_first_not_of(" \t\r\n"));
      if (!rest_.starts_with('#') && !rest_.starts_with("\\\n")) return;
      take(rest_.find('\n'));
    }
  }

  Token number() {
    std::string digits;
    const auto continues = [&](char c) {
      return is_word(c) || c == '.' || ((c == '+' || c == '-') && lower(digits).ends_with('e'));
    };
    while (!rest_.empty() && continues(rest_[0])) {
      if (const char c = take(1)[0]; c != '_') digits += c;
    }
    const auto* const end = digits.data() + digits.size();
    if (digits.find_first_of(".eE") == std::string::npos) {
      // Python 2 read a leading zero as octal, and Python 3 refuses it.
      const auto integer = parse_integer(digits);
      if (integer && (*integer == 0 || digits[0] != '0')) return {Token::Type::literal, taken(), *integer};
    } else if (double real = 0;
               std::from_chars(digits.data(), end, real) == std::from_chars_result{end, {}}) {
      return {Token::Type::literal, taken(), real};
    }
    refuse("not a decimal number that fits 64 bits");
  }

  Token string(const std::string& prefix) {
    if (prefix.contains('b') || prefix.contains('f')) refuse("no translation for bytes and f-strings");
    const auto quote = take(rest_.starts_with(std::string(3, rest_[0])) ? 3 : 1);
    std::string text;
    while (!rest_.starts_with(quote)) {
      if (rest_.empty()) refuse("a string is never closed");
      if (rest_[0] != '\\') {
        text += take(1);
      } else if (prefix.contains('r')) {
        text += take(2);
      } else {
        read_escape(text);
      }
    }
    take(quote.size());
    if (text.contains('\0')) refuse("a ClassAd string cannot hold a zero byte");
    return {Token::Type::literal, taken(), text};
  }

  void read_escape(std::string& text) {
    constexpr std::string_view letters = "\\'\"abfnrtv";
    constexpr std::string_view meanings = "\\'\"\a\b\f\n\r\t\v";
    take(1);
    const char c = rest_.empty() ? ' ' : rest_[0];
    if (letters.contains(c)) {
      text += meanings[letters.find(take(1))];
    } else if (c >= '0' && c <= '7') {
      read_code(std::min<std::size_t>({rest_.find_first_not_of("01234567"), rest_.size(), 3}), 8, text);
    } else if (c == 'x' || c == 'u') {
      take(1);
      read_code(c == 'x' ? 2 : 4, 16, text);
    } else if (c == 'N' || c == 'U' || c == '\n') {
      refuse("no translation for an escape in this string");
    } else {
      text += '\\';
    }
  }

  void read_code(std::size_t length, int base, std::string& text) {
    namespace utf = boost::locale::utf;
    const auto digits = take(length);
    utf::code_point point = 0;
    if (digits.size() != length ||
        std::from_chars(digits.begin(), digits.end(), point, base).ptr != digits.end() ||
        !utf::is_valid_codepoint(point)) {
      refuse("a string has a malformed escape");
    }
    utf::utf_traits<char>::encode(point, std::back_inserter(text));
  }

  std::string_view rest_;
  std::string_view start_;  // Of the token being read.
};

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().type != Token::Type::end) tokens.push_back(lexer.next());
  return tokens;
}

}  // namespace glidepath::python
