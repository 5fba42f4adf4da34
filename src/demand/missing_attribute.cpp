#include "demand/missing_attribute.hpp"

#include <algorithm>
#include <ranges>

#include "config/needed_attributes.hpp"
#include "demand/job_columns.hpp"

namespace glidepath::demand {
namespace {

using Jobs = std::vector<std::pair<const Queue*, const JobShape*>>;

auto queues_of(const config::Group& group, const Snapshot& snapshot) {
  const auto is_read = [&](const auto& each) { return each.second && group.schedds.include(each.first); };
  return snapshot.queues | std::views::filter(is_read) | std::views::values;
}

Jobs all_waiting(const config::Group& group, const Snapshot& snapshot) {
  Jobs waiting;
  for (const auto& queue : queues_of(group, snapshot)) {
    for (const auto& jobs : queue->shapes) {
      if (jobs.counts.idle > 0) waiting.emplace_back(queue.get(), &jobs);
    }
  }
  return waiting;
}

Jobs selected_waiting(const config::Group& group, const Snapshot& snapshot) {
  Jobs waiting;
  JobCounts all;
  for (const auto& shape : gather_shapes(group, snapshot, all)) {
    for (const auto& part : shape.parts) {
      if (!shape.skipped && part.jobs->counts.idle > 0) waiting.emplace_back(part.queue, part.jobs);
    }
  }
  return waiting;
}

bool has_value(const JobShape& jobs, JobColumns::Column column) {
  const auto cell = JobColumns::cell(jobs, column);
  return cell != JobColumns::undefined && !Value::from_literal(cell).is_absent();
}

bool all_lack(const Jobs& waiting, const std::string& name) {
  const Queue* last = nullptr;
  JobColumns::Column column;
  return std::ranges::none_of(waiting, [&](const auto& each) {
    if (std::exchange(last, each.first) != each.first) column = last->column_of(name);
    return has_value(*each.second, column) || each.second->unreadable.contains(name);
  });
}

class AttributeSearch {
 public:
  AttributeSearch(const config::Group& group, Jobs waiting, const AttributeNames& seen)
      : group_(group),
        waiting_(std::move(waiting)),
        seen_(seen),
        job_(waiting_.front().first->ad_of(*waiting_.front().second)) {}

  [[nodiscard]] std::optional<MissingAttribute> in_jobs() const {
    const auto needed = config::needed_to_select(group_.jobs);
    for (const auto& clause : group_.jobs.clauses()) {
      if (clause.test(job_) == Verdict::yes) continue;
      if (auto missing = of_jobs("`jobs` selects", clause.references().own, needed)) return missing;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<MissingAttribute> in_match(std::span<const Candidate> candidates) const {
    const auto needed = config::needed_to_match(group_.match);
    Matcher matcher;
    const Operand job(present(job_, group_.match.references().job));
    for (const auto& clause : group_.match.clauses()) {
      const auto& read = clause.references();
      const auto accepts = [&](const Candidate& each) {
        return matcher.test(clause, job, Operand(present(each.entry->ad, read.entry))) == Verdict::yes;
      };
      if (std::ranges::any_of(candidates, accepts)) continue;
      if (auto missing = of_jobs("`match` accepts", read.job, needed)) return missing;
      for (const auto& name : read.entry) {
        if (!seen_.contains("entry." + name))
          return MissingAttribute{fmt::format("`match` accepts no waiting job, and no entry has {}", name),
                                  "correct its spelling"};
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<MissingAttribute> of_jobs(std::string_view expression,
                                                        const AttributeNames& read,
                                                        const AttributeNames& needed) const {
    for (const auto& name : read) {
      // A group for jobs that opt in with an attribute often has no job. That is no fault if the attribute is
      // known to exist.
      const bool exists = seen_.contains(name) || group_.sizing.attributes().job.contains(name);
      if ((exists && !needed.contains(name)) || !all_lack(waiting_, name)) continue;
      return MissingAttribute{fmt::format("{} no waiting job, and none of them has {}", expression, name),
                              exists ? "if jobs may lack it, say so with `=?=` or a default after `?:`"
                                     : "correct its spelling, since no job has been seen with it"};
    }
    return std::nullopt;
  }

  const config::Group& group_;
  Jobs waiting_;
  const AttributeNames& seen_;
  Ad job_;  // Any waiting job will do, since all of them lack the attribute.
};

}  // namespace

AttributeNames attributes_seen(const config::Group& group, const Snapshot& snapshot,
                               std::span<const Candidate> candidates, const AttributeNames& before) {
  auto names = group.jobs.references().own;
  names.merge(AttributeNames(group.match.references().job));
  std::erase_if(names, [&](const std::string& name) {
    return !before.contains(name) &&
           std::ranges::none_of(queues_of(group, snapshot), [&](const QueuePtr& queue) {
             const auto column = queue->column_of(name);
             return std::ranges::any_of(queue->shapes,
                                        [&](const JobShape& jobs) { return has_value(jobs, column); });
           });
  });
  for (const auto& name : group.match.references().entry) {
    const auto has_it = [&](const Candidate& each) { return !each.entry->ad[name].is_absent(); };
    if (before.contains("entry." + name) || std::ranges::any_of(candidates, has_it))
      names.insert("entry." + name);
  }
  return names;
}

std::optional<MissingAttribute> find_missing_attribute(const config::Group& group, const Snapshot& snapshot,
                                                       std::span<const Candidate> candidates,
                                                       const Matching& matching, const AttributeNames& seen) {
  const auto has_jobs = [](const Matches& each) {
    return each.idle.jobs() + each.idle_on_curbed_schedds > 0;
  };
  if (candidates.empty() || std::ranges::any_of(matching.by_candidate, has_jobs)) return std::nullopt;
  auto selected = matching.totals.counts.idle > 0 ? selected_waiting(group, snapshot) : Jobs{};
  if (!selected.empty()) return AttributeSearch(group, std::move(selected), seen).in_match(candidates);
  auto waiting = all_waiting(group, snapshot);
  return waiting.empty() ? std::nullopt : AttributeSearch(group, std::move(waiting), seen).in_jobs();
}

}  // namespace glidepath::demand
