#include "config/expressions.hpp"

namespace glidepath::config {
namespace {

Expression read_expression(const Field& field, bool fallback) {
  std::string text;
  if (!field.read(text)) return Expression::constant(fallback);
  const auto expression = Expression::parse(text);
  if (!expression) field.error(expression.error());
  return expression.value_or(Expression::constant(fallback));
}

}  // namespace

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
