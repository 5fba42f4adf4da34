#include "report/explain/clauses.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/classad/source_text.hpp"
#include "demand/cause_tally.hpp"
#include "demand/match_index.hpp"

namespace glidepath::explain {
namespace {

void add_values(std::vector<std::string>& values, std::string_view scope, const AttributeNames& names,
                const Ad& ad) {
  for (const auto& name : names)
    values.push_back(fmt::format("{}{} = {:.300}", scope, name, ad[name].literal()));
}

std::string describe(const Expression& clause, Verdict verdict, const std::vector<std::string>& values) {
  return fmt::format("{} {}{}{}", demand::quoted_clause(clause.text()),
                     verdict == Verdict::error ? "ends in error" : "does not hold",
                     values.empty() ? "" : " with ", fmt::join(values, ", "));
}

std::string_view place_of(ClauseOf part) {
  if (part == ClauseOf::match) return "the group's `match`";
  return part == ClauseOf::start ? "the pilots' START" : "the job's Requirements";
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

std::string why_left_out(const config::Group& group, const Entry& entry, UnixTime now) {
  if (!group.factories.contains(entry.id.collector)) return "it does not use that Factory";
  const auto clause = failing_clause(group.entries.at(now), entry.ad);
  return clause.empty() ? "it failed to plan in this cycle" : "in `entries`, " + clause;
}

std::optional<std::string> no_such_group(const config::Config& config, const Scope& scope) {
  if (scope.group.empty() || std::ranges::contains(config.groups, scope.group, &config::Group::name))
    return std::nullopt;
  return fmt::format("there is no enabled group '{:.200}'", scope.group);
}

std::vector<Obstacle> mismatches(const Expression& match, const Ad& job, const Ad& entry) {
  const Operand of_job(demand::present(job, match.references().job));
  const Operand of_entry(demand::present(entry, match.references().entry));
  std::vector<Obstacle> found;
  for (Matcher matcher; const auto& clause : match.clauses()) {
    const auto verdict = matcher.test(clause, of_job, of_entry);
    if (verdict == Verdict::yes) continue;
    std::vector<std::string> values;
    add_values(values, "job.", clause.references().job, job);
    add_values(values, "entry.", clause.references().entry, entry);
    found.emplace_back(describe(clause, verdict, {}), fmt::to_string(fmt::join(values, ", ")),
                       ClauseOf::match, library::as_usually_written(clause.text()));
  }
  return found;
}

Obstacle obstacle_of(const Hindrance& refusal) {
  const auto& [by, clause, values, of_seen_pilots] = refusal;
  if (by == Hindrance::By::request) return {clause + " fits no pilot", values, ClauseOf::request, clause};
  const auto part = by == Hindrance::By::start ? ClauseOf::start : ClauseOf::requirements;
  return {fmt::format("in {}, {} {}", place_of(part), demand::does_not_hold(clause),
                      of_seen_pilots ? "for the pilots seen there" : "by the entry's ad and our settings"),
          values, part, library::as_usually_written(clause)};
}

std::string without(ClauseOf part, std::string_view clause) {
  if (part == ClauseOf::request) return fmt::format("with less than {}", clause);
  return fmt::format("without {} in {}", demand::quoted_clause(clause), place_of(part));
}

}  // namespace glidepath::explain
