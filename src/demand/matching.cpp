#include "demand/matching.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_node_map.hpp>
#include <cmath>
#include <map>
#include <unordered_set>

#include "demand/slot_counts.hpp"
#include "demand/waiting_jobs.hpp"

namespace glidepath::demand {
namespace {

/// The jobs, of any shape, that match just the same entries.
struct MatchGroup {
  Count entries = 0;
  std::vector<Shape> shapes;
  JobCounts counts;
  Count idle_curbed = 0;
  double idle_cpus = 0;
  double old_cpus = 0;
};

class MatchMaker {
 public:
  MatchMaker(const config::Group& group, const Snapshot& snapshot, std::span<const Candidate> candidates,
             MatchCache earlier, StatedSlots* stated)
      : group_(group),
        snapshot_(snapshot),
        candidates_(candidates),
        ads_(ads_of(candidates, group.match)),
        index_(group.match, ads_, std::move(earlier)),
        sharing_(candidates.size()),
        with_queue_(candidates.size()),
        undoubted_(~sharing_),
        waiting_(group.sizing.evaluates_requirements() ? stated : nullptr),
        pilots_running_jobs_(candidates.size()) {
    result_.by_candidate.resize(candidates.size());
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const auto& [id, ad] = *candidates[i].entry;
      cpus_.push_back(candidates[i].most_cpus);
      result_.by_candidate[i].cpus_per_pilot = cpus_of(ad).value_or(0) * nodes_of(ad);
      sharing_[i] = candidates[i].takes_share;
      with_queue_[i] = candidates[i].has_queue;
      by_name_.emplace(id.name, i);
    }
  }

  Matching run(MatchCache* cache) && {
    auto shapes = gather_shapes(group_, snapshot_, result_.totals.counts);
    places_.reserve(shapes.size());
    match_groups_.reserve(shapes.size());
    for (auto& shape : shapes) {
      result_.shapes.push_back(shape.id);
      if (shape.skipped) {
        cast_doubt(shape);
        result_.unmatched.push_back(std::move(shape));
      } else {
        match(shape);
      }
    }
    if (shapes.empty()) try_without_a_job();
    share_out();
    result_.waiting = std::move(waiting_).finish();
    if (cache != nullptr) *cache = index_.take_cache();
    return std::move(result_);
  }

 private:
  using Hosts = boost::unordered_flat_map<std::string_view, const Origin*>;

  static std::vector<Ad> ads_of(std::span<const Candidate> candidates, const Expression& match) {
    std::vector<Ad> ads;
    for (const auto& candidate : candidates)
      ads.push_back(present(candidate.entry->ad, match.references().entry));
    return ads;
  }

  const EntrySet& with_room_for(const Shape& shape) {
    const auto [room, is_new] = with_room_.try_emplace(std::trunc(shape.cpus));
    if (is_new) {
      for (const auto cpus : cpus_) room->second.push_back(cpus && static_cast<double>(*cpus) >= room->first);
    }
    return room->second;
  }

  void match(Shape& shape) {
    const auto& with_room = with_room_for(shape);
    auto outcome = index_.test({shape.cells.data(), shape.cells.size()}, with_room | with_queue_);
    waiting_.add(shape, outcome.yes & with_queue_);
    doubt_unread_sizes(shape, outcome.yes);
    outcome.yes &= with_room;
    outcome.error &= with_room;
    count_running_here(shape, outcome.yes);
    if (outcome.error.any()) note_errors(shape, outcome.error, outcome.error == with_room);

    if (!outcome.yes.intersects(sharing_)) result_.totals.unmatched_idle += shape.counts.idle;
    if (outcome.yes.none()) return result_.unmatched.push_back(std::move(shape));
    const auto [place, is_new] = places_.try_emplace(std::move(outcome.yes), match_groups_.size());
    if (is_new)
      match_groups_.emplace_back(&place->first, MatchGroup{}).second.entries =
          static_cast<Count>((place->first & sharing_).count());
    auto& match_group = match_groups_[place->second].second;
    match_group.counts += shape.counts;
    match_group.idle_curbed += shape.idle_curbed;
    match_group.idle_cpus += static_cast<double>(shape.counts.idle) * shape.cpus;
    match_group.old_cpus += static_cast<double>(shape.counts.idle_10m) * shape.cpus;
    match_group.shapes.push_back(std::move(shape));
  }

  void share_out() {
    // In this order, each JobShare merges what is added into its last part.
    std::ranges::stable_sort(match_groups_, {}, [](const auto& each) { return each.second.entries; });
    // A vector that grew would copy its elements, since moving a bitset is not noexcept.
    result_.matched.reserve(match_groups_.size());
    for (auto& [with_down, match_group] : match_groups_) {
      auto entries = *with_down & sharing_;
      for_each_in(entries, [&](std::size_t entry) {
        auto& matches = result_.by_candidate[entry];
        matches.idle.add(match_group.counts.idle, match_group.idle_cpus, match_group.entries);
        matches.old.add(match_group.counts.idle_10m, match_group.old_cpus, match_group.entries);
        matches.idle_1h += match_group.counts.idle_1h;
        matches.idle_voms += match_group.counts.idle_voms;
        matches.idle_on_curbed_schedds += match_group.idle_curbed;
        matches.running += match_group.counts.running;
        matches.shapes += std::ssize(match_group.shapes);
      });
      auto& list = entries.any() ? result_.matched : result_.only_down;
      list.emplace_back(std::move(entries), *with_down, std::move(match_group.shapes));
    }
  }

  /// The group's slots that run jobs, by name. Every running job is looked up, and this table is far
  /// smaller than the pool's.
  const Hosts& our_hosts() {
    if (our_hosts_) return *our_hosts_;
    auto& hosts = our_hosts_.emplace();
    for (const auto& [name, slot] : snapshot_.pool->slots) {
      const bool working = slot.use == Slot::Use::busy || (slot.partitionable && slot.total_slots > 1);
      if (working && slot.origin != nullptr && slot.origin->client == group_.client_name)
        hosts.emplace(name, slot.origin);
    }
    return hosts;
  }

  /// A job runs here if its slot is ours, busy, from this entry, and from this collector's Factory.
  void count_running_here(const Shape& shape, const EntrySet& fitting) {
    for (const auto& part : shape.parts) {
      for (const auto& host : part.jobs->running_on) {
        const auto found = our_hosts().find(host);
        if (found == our_hosts().end()) continue;
        const auto& origin = *found->second;
        const auto [first, end] = by_name_.equal_range(origin.entry);
        for (auto each = first; each != end; ++each) {
          if (fitting[each->second] && is_from(each->second, origin, std::next(first) == end))
            add_running(each->second, host);
        }
      }
    }
  }

  /// GlideinWMS credits a pilot to a Factory only if its GLIDEIN_Schedd names the host of that Factory's
  /// collector. A policy that trusts the entry's name checks this only where two Factories use one name.
  bool is_from(std::size_t entry, const Origin& origin, bool has_its_name_alone) {
    const auto& collector = candidates_[entry].entry->id.collector;
    if (origin.factory_host.empty() || origin.factory_host == host_of(collector)) return true;
    if (!has_its_name_alone) return false;
    if (trusts_entry_name_) return true;
    if (collectors_warned_of_.insert(collector).second) {
      warn({Warning::Kind::factory_host_differs,
            "some jobs that run on pilots of Factory {} count at no entry, which lowers the maximum: "
            "as in GlideinWMS, the host in a pilot's GLIDEIN_Schedd must be spelt as in `collector`; "
            "`policy: packing` counts them all",
            collector});
    }
    return false;
  }

  void add_running(std::size_t entry, std::string_view host) {
    auto& matches = result_.by_candidate[entry];
    ++matches.running_here;
    if (!host.contains('@') || pilots_running_jobs_[entry].insert(pilot_of(host)).second) {
      ++matches.pilots_running_jobs;
    }
  }

  void note_errors(Shape& shape, const EntrySet& entries, bool everywhere) {
    // A list is a fine value for some expressions. Where it ends in an error, it was malformed.
    for (const auto& [name, value] : shape.ad(group_.match)) {
      if (is_list_or_error(value)) shape.unreadable.insert(name);
    }
    EntrySet malformed(entries.size());
    for_each_in(entries, [&](std::size_t entry) {
      auto& errors = result_.by_candidate[entry].shapes_in_error;
      errors.insert(errors.end(), errors.size() < most_shapes_in_error ? shape.id : further_shapes);
      malformed[entry] = !shape.unreadable.empty() || std::ranges::any_of(ads_[entry], [](const auto& each) {
        return is_list_or_error(each.second);
      });
    });
    doubt_unless_ruled_out(shape, malformed);
    const auto where = everywhere && entries.count() > 1
                           ? "every entry"
                           : "entry " + candidates_[entries.find_first()].entry->id.name;
    warn({Warning::Kind::match_error,
          "`match` ends in error for job {} at {}, so it is skipped there; check the types of {}",
          shape.example(), where, attributes_read()});
  }

  /// Tries `match` with an empty job ad, so that `check` finds a type error even while no job is queued.
  void try_without_a_job() {
    const std::vector<std::string_view> nothing(group_.match.references().job.size(), "undefined");
    if (candidates_.empty() || !index_.test(nothing, ~EntrySet(candidates_.size())).error.all()) return;
    warn({Warning::Kind::match_error,
          "`match` ends in error at every entry for a job that sets no attribute; check the types of {}",
          attributes_read()});
  }

  [[nodiscard]] std::string attributes_read() const {
    std::vector<std::string> names;
    for (const auto& name : group_.match.references().job) names.push_back("job." + name);
    for (const auto& name : group_.match.references().entry) names.push_back("entry." + name);
    return fmt::format("{}", fmt::join(names, ", "));
  }

  void cast_doubt(const Shape& shape) {
    doubt_unless_ruled_out(shape, with_room_for(shape));
    const auto cause = shape.unreadable.empty()
                           ? "`jobs` ends in error for it"
                           : fmt::format("cannot read its {}", fmt::join(shape.unreadable, ", "));
    const auto others = shape.counts.idle + shape.idle_curbed + shape.counts.running - 1;
    warn({Warning::Kind::job_skipped, "skipped job {}: {}{}", shape.example(), cause, and_likewise(others)});
  }

  /// A job whose size cannot be read still asks for pilots, but how many it would fill is unknown.
  void doubt_unread_sizes(const Shape& shape, const EntrySet& entries) {
    for (const auto& part : shape.parts) {
      const auto& jobs = *part.jobs;
      if (jobs.counts.idle == 0 || !reads_any(for_sizing_, jobs.unreadable)) continue;
      const auto job = fmt::format("{} on {}", jobs.example, *part.schedd);
      for_each_in(entries & undoubted_,
                  [&](std::size_t entry) { result_.by_candidate[entry].skipped_job = job; });
      undoubted_ -= entries;
      warn({Warning::Kind::job_size_unreadable,
            "cannot read the {} of job {}{}, so pilots are sized without it",
            fmt::join(jobs.unreadable, ", "), job, and_likewise(jobs.counts.idle - 1)});
    }
  }

  static std::string and_likewise(Count others) {
    return others > 0 ? fmt::format(", and likewise {} more", others) : "";
  }

  void doubt_unless_ruled_out(const Shape& shape, EntrySet entries) {
    entries &= undoubted_;
    const Operand job(shape.ad(group_.match));
    for (const auto& clause : clauses_) {
      if (reads_any(clause.references().job, shape.unreadable)) continue;
      for_each_in(entries, [&](std::size_t entry) {
        entries[entry] = matcher_.test(clause, job, Operand(ads_[entry])) != Verdict::no;
      });
    }
    for_each_in(entries,
                [&](std::size_t entry) { result_.by_candidate[entry].skipped_job = shape.example(); });
    undoubted_ -= entries;
  }

  void warn(Warning warning) {
    constexpr std::size_t most = 10;  // One submit file can make thousands of bad shapes.
    if (result_.warnings.size() < most) result_.warnings.push_back(std::move(warning));
  }

  const config::Group& group_;
  const Snapshot& snapshot_;
  std::span<const Candidate> candidates_;
  std::vector<Ad> ads_;  // The attributes of each candidate that `match` reads.
  MatchIndex index_;
  std::vector<Expression> clauses_ = group_.match.clauses();
  bool trusts_entry_name_ = group_.sizing.traits().trusts_entry_name;
  AttributeNames for_sizing_ = group_.sizing.attributes().job;
  Matcher matcher_;

  std::vector<std::optional<Count>> cpus_;
  std::map<double, EntrySet> with_room_;  // By a job's cores.
  EntrySet sharing_, with_queue_, undoubted_;
  WaitingJobsTally waiting_;
  std::unordered_multimap<std::string_view, std::size_t> by_name_;
  std::vector<std::unordered_set<std::string_view>> pilots_running_jobs_;
  std::optional<Hosts> our_hosts_;
  std::set<std::string_view> collectors_warned_of_;
  boost::unordered_node_map<EntrySet, std::size_t> places_;  // In match_groups_.
  std::vector<std::pair<const EntrySet*, MatchGroup>> match_groups_;
  Matching result_;
};

}  // namespace

Matching match_jobs(const config::Group& group, const Snapshot& snapshot,
                    std::span<const Candidate> candidates, MatchCache* cache, StatedSlots* stated) {
  return MatchMaker(group, snapshot, candidates, cache != nullptr ? std::move(*cache) : MatchCache{}, stated)
      .run(cache);
}

}  // namespace glidepath::demand
