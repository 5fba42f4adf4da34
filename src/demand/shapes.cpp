#include "demand/shapes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <ranges>

namespace glidepath::demand {
namespace {

class ShapeGatherer {
 public:
  ShapeGatherer(const config::Group& group, std::size_t most_shapes) : group_(group) {
    places_.reserve(most_shapes);
    shapes_.reserve(most_shapes);
  }

  void add(const std::string& schedd, const Queue& queue, bool curbed, JobCounts& all) {
    const auto for_jobs = queue.columns_of(group_.jobs.references().own);
    const auto for_match = queue.columns_of(group_.match.references().job);
    const auto for_cpus = queue.columns_of({"RequestCpus"}).front();
    for (const auto& jobs : queue.shapes) {
      auto unreadable = unreadable_in(jobs);
      const auto selected =
          unreadable.empty() ? select(queue, jobs, for_jobs) : doubt(queue, jobs, unreadable);
      if (selected == Verdict::no) continue;

      key_.assign(jobs.cells[for_cpus]).push_back('\0');
      append_cells(jobs, for_match);
      if (selected == Verdict::error) key_ += fmt::format("skipped {}", fmt::join(unreadable, ","));
      const auto [place, is_new] = places_.try_emplace(key_, shapes_.size());
      auto& shape = is_new ? shapes_.emplace_back() : shapes_[place->second];
      if (is_new) {
        shape.id = stable_hash(key_);
        for (const auto column : for_match) shape.cells.emplace_back(jobs.cells[column]);
        shape.cpus = Value::from_literal(jobs.cells[for_cpus]).number().value_or(1);
        shape.unreadable = std::move(unreadable);
        shape.skipped = selected == Verdict::error;
      }
      shape.counts += shape.parts.emplace_back(&schedd, &queue, &jobs, curbed).counts();
      shape.idle_curbed += curbed ? jobs.counts.idle : 0;
      all += jobs.counts;
    }
  }

  std::vector<Shape> finish() && {
    std::ranges::sort(shapes_, {}, &Shape::id);
    return std::move(shapes_);
  }

 private:
  /// A queue is read once for all groups, so this group may not need an attribute that was unreadable.
  [[nodiscard]] AttributeNames unreadable_in(const JobShape& jobs) const {
    auto names = jobs.unreadable;
    std::erase_if(names, [&](const std::string& name) {
      return !group_.jobs.references().own.contains(name) && !group_.match.references().job.contains(name) &&
             !equal_ignoring_case(name, "RequestCpus") && name != "JobStatus";
    });
    return names;
  }

  void append_cells(const JobShape& jobs, const std::vector<std::size_t>& columns) {
    for (const auto column : columns) key_.append(jobs.cells[column]).push_back('\0');
  }

  Verdict select(const Queue& queue, const JobShape& jobs, const std::vector<std::size_t>& columns) {
    key_.clear();
    append_cells(jobs, columns);
    const auto [verdict, is_new] = selected_.try_emplace(key_);
    if (is_new || group_.jobs.references().varies) verdict->second = group_.jobs.test(queue.ad_of(jobs));
    return verdict->second;
  }

  /// A job with an unreadable attribute is left out only if `jobs` rejects it by its readable ones.
  [[nodiscard]] Verdict doubt(const Queue& queue, const JobShape& jobs,
                              const AttributeNames& unreadable) const {
    const Operand job(queue.ad_of(jobs));
    const auto excludes = [&](const Expression& clause) {
      return !reads_any(clause.references().own, unreadable) && clause.test(job) == Verdict::no;
    };
    return std::ranges::any_of(clauses_, excludes) ? Verdict::no : Verdict::error;
  }

  const config::Group& group_;
  std::vector<Expression> clauses_ = group_.jobs.clauses();
  boost::unordered_flat_map<std::string, Verdict> selected_;
  boost::unordered_flat_map<std::string, std::size_t> places_;
  std::vector<Shape> shapes_;
  std::string key_;  // Kept for its capacity.
};

}  // namespace

Ad Shape::ad(const Expression& match) const {
  Ad job;
  for (const auto& [name, cell] : std::views::zip(match.references().job, cells)) {
    if (auto value = Value::from_literal(cell); !value.is_absent()) job.set(name, std::move(value));
  }
  return job;
}

std::string Shape::example() const {
  return fmt::format("{} on {}", parts.front().jobs->example, *parts.front().schedd);
}

std::vector<Shape> gather_shapes(const config::Group& group, const Snapshot& snapshot, JobCounts& all) {
  std::size_t most_shapes = 0;
  for (const auto& [schedd, queue] : snapshot.queues) most_shapes += queue ? queue->shapes.size() : 0;
  ShapeGatherer gatherer(group, most_shapes);
  for (const auto& [schedd, queue] : snapshot.queues) {
    if (!queue || !group.schedds.include(schedd)) continue;
    const auto ad = snapshot.pool->schedds.find(schedd);
    gatherer.add(schedd, *queue, ad != snapshot.pool->schedds.end() && ad->second.curbed, all);
  }
  return std::move(gatherer).finish();
}

bool reads_any(const AttributeNames& read, const AttributeNames& names) {
  return std::ranges::any_of(names, [&](const std::string& name) { return read.contains(name); });
}

}  // namespace glidepath::demand
