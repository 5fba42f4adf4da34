#include "condor/ad_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "condor/constraints.hpp"

namespace glidepath::condor {

bool AdId::operator<(const AdId& other) const {
  if (cluster != other.cluster) return cluster < other.cluster;
  return process != other.process ? process < other.process : LessIgnoringCase{}(name, other.name);
}

std::vector<std::string> AdSource::columns_for_id() const {
  return {columns.begin(), columns.begin() + id_columns};
}

std::span<const std::string> AdSource::other_columns() const {
  return std::span(columns).subspan(id_columns);
}

AdId AdSource::id_of(const Row& row) const {
  if (kind == Kind::slots) return {.name = row.text(1)};
  return {row[0].integer().value_or(0), row[1].integer().value_or(0)};
}

std::string AdSource::any_of(std::span<const AdId> ids) const {
  std::vector<std::string> terms;
  if (kind == Kind::slots) {
    for (const auto& id : ids) terms.push_back(string_constant(id.name));
    return fmt::format("member(Name, {{{}}})", fmt::join(terms, ", "));
  }
  const auto follows = [](const AdId& a, const AdId& b) {
    return a.cluster == b.cluster && a.process < b.process && a.process + 1 == b.process;
  };
  for (const auto run : ids | std::views::chunk_by(follows))
    terms.push_back(between(run.front(), run.back()));
  return fmt::format("({})", fmt::join(terms, " || "));
}

std::string AdSource::between(const AdId& first, const AdId& last) const {
  if (kind == Kind::slots)
    return fmt::format("Name >= {} && Name <= {}", string_constant(first.name), string_constant(last.name));
  if (first.cluster == last.cluster) {
    return fmt::format("ClusterId == {} && ProcId >= {} && ProcId <= {}", first.cluster, first.process,
                       last.process);
  }
  return fmt::format(
      "(ClusterId > {0} || ClusterId == {0} && ProcId >= {1}) && (ClusterId < {2} || ClusterId == {2} && "
      "ProcId <= {3})",
      first.cluster, first.process, last.cluster, last.process);
}

}  // namespace glidepath::condor
