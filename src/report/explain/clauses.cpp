#include "report/explain/clauses.hpp"

#include <fmt/ranges.h>

#include "demand/match_index.hpp"

namespace glidepath::explain {
namespace {

void add_values(std::vector<std::string>& values, std::string_view scope, const AttributeNames& names,
                const Ad& ad) {
  for (const auto& name : names) values.push_back(fmt::format("{}{} = {}", scope, name, ad[name].literal()));
}

std::string describe(const Expression& clause, Verdict verdict, const std::vector<std::string>& values) {
  return fmt::format("`{}` {}{}{}", clause.text(),
                     verdict == Verdict::error ? "ends in error" : "does not hold",
                     values.empty() ? "" : " with ", fmt::join(values, ", "));
}

}  // namespace

std::string failing_clause(const Expression& constraint, const Ad& ad) {
  for (const auto& clause : constraint.clauses()) {
    const auto verdict = clause.test(ad);
    if (verdict == Verdict::yes) continue;
    std::vector<std::string> values;
    add_values(values, "", clause.references().own, ad);
    return describe(clause, verdict, values);
  }
  return {};
}

std::optional<Mismatch> mismatch(const Expression& match, const Ad& job, const Ad& entry) {
  const Operand of_job(demand::present(job, match.references().job));
  const Operand of_entry(demand::present(entry, match.references().entry));
  for (Matcher matcher; const auto& clause : match.clauses()) {
    const auto verdict = matcher.test(clause, of_job, of_entry);
    if (verdict == Verdict::yes) continue;
    std::vector<std::string> values;
    add_values(values, "job.", clause.references().job, job);
    add_values(values, "entry.", clause.references().entry, entry);
    return Mismatch{describe(clause, verdict, {}), fmt::format("{}", fmt::join(values, ", "))};
  }
  return {};
}

}  // namespace glidepath::explain
