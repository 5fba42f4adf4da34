#include "base/classad/value.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace glidepath {
namespace {

std::string unquote(std::string_view inner) {
  std::string text;
  for (auto at = inner.find("\\\""); at != std::string_view::npos; at = inner.find("\\\"")) {
    text += inner.substr(0, at);
    inner.remove_prefix(at + 1);
  }
  text += inner;
  return text;
}

struct ToLiteral {
  std::string operator()(Value::Undefined) const { return "undefined"; }
  std::string operator()(Value::Error) const { return "error"; }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(const Value::Source& source) const { return source.text; }

  std::string operator()(double value) const {
    if (!std::isfinite(value)) return "error";
    auto text = fmt::format("{}", value);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }

  std::string operator()(std::string_view value) const {
    std::string text = "\"";
    text.reserve(value.size() + 2);
    for (auto at = value.find('"'); at != std::string_view::npos; at = value.find('"')) {
      text.append(value.substr(0, at)).append("\\\"");
      value.remove_prefix(at + 1);
    }
    text.append(value).push_back('"');
    return text;
  }
};

}  // namespace

Value Value::from_literal(std::string_view text) {
  if (text.size() >= 2 && text.front() == '"' && text.back() == '"') {
    return unquote(text.substr(1, text.size() - 2));
  }
  if (text == "undefined") return {};
  if (text == "true" || text == "false") return text == "true";
  if (const auto integer = parse_integer(text)) return *integer;
  if (text.starts_with('{') || text.starts_with('[')) return Source{std::string(text)};
  double real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  if (error == std::errc{} && end == text.end() && std::isfinite(real)) return real;
  return Error{};
}

std::string Value::literal() const { return std::visit(ToLiteral{}, value_); }

bool Value::says_true() const {
  if (const auto* flag = std::get_if<bool>(&value_)) return *flag;
  return equal_ignoring_case(string().value_or(""), "true");
}

std::optional<std::string_view> Value::string() const {
  if (const auto* text = std::get_if<std::string>(&value_)) return *text;
  return std::nullopt;
}

std::optional<std::int64_t> Value::integer() const {
  if (const auto* value = std::get_if<std::int64_t>(&value_)) return *value;
  return std::nullopt;
}

std::optional<double> Value::number() const {
  if (const auto value = integer()) return static_cast<double>(*value);
  if (const auto* value = std::get_if<double>(&value_); value != nullptr && std::isfinite(*value))
    return *value;
  return std::nullopt;
}

const Value& Ad::operator[](std::string_view name) const {
  static const Value undefined;
  const auto found = attributes_.find(name);
  return found == attributes_.end() ? undefined : found->second;
}

std::string Ad::text(std::string_view name) const { return std::string((*this)[name].string().value_or("")); }

}  // namespace glidepath
