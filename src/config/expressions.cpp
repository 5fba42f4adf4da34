#include "config/expressions.hpp"

namespace glidepath::config {
namespace {

Expression read_expression(const Field& field, bool fallback) {
  std::string text;
  if (!field.read(text)) return Expression::constant(fallback);
  const auto expression = Expression::parse(text);
  if (!expression) field.error(expression.error());
  warn_of_single_quotes(field, text);
  if (expression && !expression->references().slot.empty()) field.error("`slot.` belongs in `slot_match`");
  return expression.value_or(Expression::constant(fallback));
}

}  // namespace

void warn_of_single_quotes(const Field& field, std::string_view expression) {
  bool in_string = false;
  for (std::size_t i = 0; i < expression.size(); ++i) {
    if (in_string && expression[i] == '\\') {
      ++i;
    } else if (expression[i] == '"') {
      in_string = !in_string;
    } else if (!in_string && expression[i] == '\'') {
      const auto rest = expression.substr(i + 1);
      return field.warn(fmt::format(
          R"(in a ClassAd, single quotes name an attribute: '{0}' is not text; did you mean "{0}"?)",
          rest.substr(0, rest.find('\''))));
    }
  }
}

// A name in the wrong scope is undefined, which matches nothing and would look like an empty
// queue. So it is refused here, where it can be told from one.

Expression read_constraint(const Field& field, bool fallback) {
  auto constraint = read_expression(field, fallback);
  const auto& names = constraint.references();
  for (const auto* scoped : {&names.job, &names.entry}) {
    if (scoped->empty()) continue;
    field.error(fmt::format("`job.` and `entry.` belong in `match`; did you mean '{}'?", *scoped->begin()));
  }
  for (const auto& name : names.target) {
    field.warn(fmt::format("TARGET.{0} is always undefined here; did you mean '{0}'?", name));
  }
  return constraint;
}

Expression read_match(const Field& field) {
  auto match = read_expression(field, true);
  for (const auto* unscoped : {&match.references().own, &match.references().target}) {
    for (const auto& name : *unscoped) {
      field.error(
          fmt::format("'{0}' is always undefined here; did you mean 'job.{0}' or 'entry.{0}'?", name));
    }
  }
  return match;
}

}  // namespace glidepath::config
