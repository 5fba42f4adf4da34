#include "support/plain_matching.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include "demand/slot_counts.hpp"

namespace glidepath::testing {
namespace {

using namespace demand;

Ad present(const Ad& ad, const AttributeNames& names) {
  Ad picked;
  for (const auto& name : names) {
    if (!ad[name].is_absent()) picked.set(name, ad[name]);
  }
  return picked;
}

/// Jobs that look the same to one group's match, from any of its schedds.
struct Shape {
  Ad ad;
  double cpus = 1;
  AttributeNames unreadable;
  bool skipped = false;
  std::string example;
  JobCounts counts;  // Less the idle jobs of curbed schedds.
  Count idle_curbed = 0;
  std::vector<const JobShape*> parts;
};

class MatchMaker {
 public:
  MatchMaker(const config::Group& group, const Snapshot& snapshot, std::span<const Candidate> candidates)
      : group_(group), snapshot_(snapshot), clauses_(group.match.clauses()) {
    result_.by_candidate.resize(candidates.size());
    targets_.reserve(candidates.size());
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const auto& ad = candidates[i].entry->ad;
      targets_.push_back({candidates[i], Operand(present(ad, group.match.references().entry)), cpus_of(ad),
                          result_.by_candidate[i]});
      result_.by_candidate[i].cpus_per_pilot = targets_.back().cpus.value_or(0) * nodes_of(ad);
      by_name_.emplace(candidates[i].entry->id.name, &targets_.back());
    }
  }

  Matching run() && {
    for (auto& [key, shape] : gather_shapes()) {
      const auto id = stable_hash(key);
      result_.shapes.push_back(id);
      if (shape.skipped) {
        cast_doubt(shape);
      } else {
        match(id, shape);
      }
    }
    return std::move(result_);
  }

 private:
  struct Target {
    const Candidate& candidate;
    Operand ad;
    std::optional<Count> cpus;
    Matches& matches;
    std::unordered_set<std::string_view> pilots_running_jobs{};

    [[nodiscard]] bool has_room_for(const Shape& shape) const {
      return cpus && static_cast<double>(*cpus) >= std::trunc(shape.cpus);
    }
  };

  std::map<std::string, Shape> gather_shapes() {
    std::map<std::string, Shape> shapes;
    for (const auto& [schedd, queue] : snapshot_.queues) {
      if (!queue || !group_.schedds.include(schedd)) continue;
      const auto ad = snapshot_.pool->schedds.find(schedd);
      const bool curbed = ad != snapshot_.pool->schedds.end() && ad->second.curbed;
      for (const auto& jobs : queue->shapes) gather(schedd, curbed, jobs, queue->ad_of(jobs), shapes);
    }
    return shapes;
  }

  void gather(const std::string& schedd, bool curbed, const JobShape& jobs, const Ad& ad,
              std::map<std::string, Shape>& shapes) {
    Shape shape;
    // A queue is read for all groups, so its unreadable attributes may be no concern of this one.
    for (const auto& name : jobs.unreadable) {
      if (group_.jobs.references().own.contains(name) || group_.match.references().job.contains(name) ||
          equal_ignoring_case(name, "RequestCpus") || name == "JobStatus") {
        shape.unreadable.insert(name);
      }
    }
    const Operand job(ad);
    const auto selected = group_.jobs.test(job);
    const auto excludes = [&](const Expression& clause) {
      return !reads_any(clause.references().own, shape.unreadable) && clause.test(job) == Verdict::no;
    };
    if (shape.unreadable.empty() ? selected == Verdict::no
                                 : std::ranges::any_of(group_.jobs.clauses(), excludes)) {
      return;
    }

    shape.skipped = !shape.unreadable.empty() || selected == Verdict::error;
    shape.ad = present(ad, group_.match.references().job);
    shape.cpus = ad["RequestCpus"].number().value_or(1);
    shape.example = fmt::format("{} on {}", jobs.example, schedd);
    auto key = fmt::format("{} {} {}", shape.cpus, shape.skipped, fmt::join(shape.unreadable, ","));
    for (const auto& [name, value] : shape.ad) key += fmt::format("\n{}={}", lower(name), value.literal());

    auto& merged = shapes.try_emplace(std::move(key), std::move(shape)).first->second;
    merged.counts += curbed ? JobCounts{.running = jobs.counts.running} : jobs.counts;
    merged.idle_curbed += curbed ? jobs.counts.idle : 0;
    merged.parts.push_back(&jobs);
    result_.totals.counts += jobs.counts;
  }

  void match(ShapeId id, Shape& shape) {
    const Operand job(shape.ad);
    std::vector<Target*> fitting;
    std::vector<Target*> in_error;
    for (auto& target : targets_) {
      if (!target.has_room_for(shape)) continue;
      const auto verdict = matcher_.test(group_.match, job, target.ad);
      if (verdict == Verdict::yes) fitting.push_back(&target);
      if (verdict == Verdict::error) in_error.push_back(&target);
    }
    count_running_here(shape, fitting);
    if (!in_error.empty()) note_errors(id, shape, in_error);

    std::erase_if(fitting, [](const Target* target) { return !target->candidate.takes_share; });
    if (fitting.empty()) result_.totals.unmatched_idle += shape.counts.idle;
    for (auto* target : fitting) {
      auto& matches = target->matches;
      matches.idle.add(shape.counts.idle, static_cast<double>(shape.counts.idle) * shape.cpus,
                       std::ssize(fitting));
      matches.old.add(shape.counts.idle_10m, static_cast<double>(shape.counts.idle_10m) * shape.cpus,
                      std::ssize(fitting));
      matches.idle_1h += shape.counts.idle_1h;
      matches.idle_voms += shape.counts.idle_voms;
      matches.idle_on_curbed_schedds += shape.idle_curbed;
      matches.running += shape.counts.running;
      ++matches.shapes;
    }
  }

  /// A job runs here if its slot is ours, busy, from this entry, and from this collector's Factory.
  void count_running_here(const Shape& shape, const std::vector<Target*>& fitting) {
    for (const auto* part : shape.parts) {
      for (const auto& host : part->running_on) {
        const auto found =
            std::ranges::find(snapshot_.pool->slots, host, &std::pair<std::string, Slot>::first);
        if (found == snapshot_.pool->slots.end()) continue;
        const auto& slot = found->second;
        if (slot.origin == nullptr || slot.origin->client != group_.client_name) continue;
        if (slot.use != Slot::Use::busy && !(slot.partitionable && slot.total_slots > 1)) continue;
        for (auto [each, end] = by_name_.equal_range(slot.origin->entry); each != end; ++each) {
          if (std::ranges::binary_search(fitting, each->second))
            add_running(*each->second, *slot.origin, host);
        }
      }
    }
  }

  static void add_running(Target& target, const Origin& origin, std::string_view host) {
    if (!origin.factory_host.empty() && origin.factory_host != host_of(target.candidate.entry->id.collector))
      return;
    ++target.matches.running_here;
    if (!host.contains('@') || target.pilots_running_jobs.insert(pilot_of(host)).second) {
      ++target.matches.pilots_running_jobs;
    }
  }

  void note_errors(ShapeId id, Shape& shape, const std::vector<Target*>& targets) {
    // A list is a fine value for some expressions. Where it ends in an error, it was malformed.
    for (const auto& [name, value] : shape.ad) {
      if (is_list_or_error(value)) shape.unreadable.insert(name);
    }
    for (auto* target : targets) {
      target->matches.shapes_in_error.insert(id);
      const auto is_odd = [&](const std::string& name) {
        return is_list_or_error(target->candidate.entry->ad[name]);
      };
      if (!shape.unreadable.empty() || std::ranges::any_of(group_.match.references().entry, is_odd)) {
        doubt_unless_ruled_out(shape, *target);
      }
    }
  }

  void cast_doubt(const Shape& shape) {
    for (auto& target : targets_) doubt_unless_ruled_out(shape, target);
  }

  void doubt_unless_ruled_out(const Shape& shape, Target& target) {
    if (!target.matches.skipped_job.empty() || !target.has_room_for(shape)) return;
    const Operand job(shape.ad);
    const auto rules_out = [&](const Expression& clause) {
      return !reads_any(clause.references().job, shape.unreadable) &&
             matcher_.test(clause, job, target.ad) == Verdict::no;
    };
    if (std::ranges::none_of(clauses_, rules_out)) target.matches.skipped_job = shape.example;
  }

  static bool reads_any(const AttributeNames& read, const AttributeNames& names) {
    return std::ranges::any_of(names, [&](const std::string& name) { return read.contains(name); });
  }

  const config::Group& group_;
  const Snapshot& snapshot_;
  std::vector<Expression> clauses_;
  Matcher matcher_;
  Matching result_;
  std::vector<Target> targets_;
  std::multimap<std::string_view, Target*> by_name_;
};

}  // namespace

demand::Matching match_plainly(const config::Group& group, const Snapshot& snapshot,
                               std::span<const demand::Candidate> candidates) {
  return MatchMaker(group, snapshot, candidates).run();
}

}  // namespace glidepath::testing
