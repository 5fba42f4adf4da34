#include "condor/job_ads.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "base/classad/evaluator.hpp"
#include "condor/constraints.hpp"

namespace glidepath::condor {
namespace {

constexpr Count most_job_ads = 50'000;
constexpr std::size_t most_autoclusters_named = 8000;

/// A schedd numbers its autoclusters anew when it is restarted or reconfigured.
constexpr int reads_an_autocluster_lasts = 15;

/// A job can set this itself, until the schedd does.
constexpr const char* has_plain_autocluster_attrs =
    R"(size(unparse(AutoClusterAttrs)) < 20000 && !regexp("[^A-Za-z0-9_,]", substr(unparse(AutoClusterAttrs), 1, -1)))";

/// A negotiator has jobs told apart by what the slots in the pool read, and a template may read more.
bool autocluster_covers(const RawAd& job, const AttributeNames& for_start) {
  const auto* const listed = job.find("AutoClusterAttrs");
  if (listed == nullptr) return true;  // It has no autocluster, and is asked for each time.
  const auto words = split(listed->expression(), "\",");
  const AttributeNames covered(words.begin(), words.end());
  return std::ranges::all_of(for_start, [&](const std::string& name) {
    return covered.contains(name) || name.starts_with("GLIDEIN_");  // Those are the pilot's own.
  });
}

/// The tools write a real number differently, so each value goes through our own form.
template <class ValueOf>
JobAds::Key key_from(const Queue& queue, ValueOf value_of) {
  JobAds::Key key;
  const auto autocluster = queue.column_of("AutoClusterId");
  for (std::size_t column = 0; column < queue.attributes.size(); ++column) {
    const Value value = value_of(column);
    if (column != autocluster) {
      key.cells.append(value.literal()).push_back('\0');
    } else if (value.integer() >= 0) {
      key.autocluster = value.literal();
    }
  }
  return key;
}

JobAds::Key key_of(const JobShape& shape, const Queue& queue) {
  return key_from(queue, [&](std::size_t column) { return Value::from_literal(shape.cells[column]); });
}

/// The same for a group's ad, whose cells are what the job's attributes give without a slot.
JobAds::Key key_of(const RawAd& job, const Queue& queue, UnixTime now) {
  static const RawAd nothing;
  Party own{&job};
  Party none{&nothing};
  return key_from(queue, [&](std::size_t column) {
    const auto* const attribute = job.find(queue.attributes[column]);
    return (attribute != nullptr ? evaluate(*attribute, own, none, now) : std::nullopt).value_or(Value());
  });
}

Count jobs_in(const std::vector<JobAd>& ads) {
  return std::ranges::fold_left(ads | std::views::transform(&JobAd::idle), Count{0}, std::plus{});
}

JobAds::IdleJobs idle_jobs_by_key(const Queue& queue) {
  JobAds::IdleJobs idle;
  for (const auto& shape : queue.shapes) {
    if (shape.counts.idle > 0 && !shape.unreadable.contains("JobStatus"))
      idle[key_of(shape, queue)] += shape.counts.idle;
  }
  return idle;
}

/// Makes the ads' counts those of the shape, which was read a moment earlier or later. Outside an
/// autocluster, the jobs that are left over may be unlike all of these.
void share_out(std::vector<JobAd>& ads, Count idle, bool is_one_autocluster) {
  std::ranges::sort(ads, {}, [](const JobAd& each) { return std::pair(-each.idle, each.ad->hash()); });
  auto counted = jobs_in(ads);
  if (!is_one_autocluster) idle = std::min(idle, counted);
  for (auto& each : ads) {
    const auto share = counted > 0 ? (idle * each.idle + counted - 1) / counted : idle;
    counted -= std::exchange(each.idle, share);
    idle -= share;
  }
}

/// Of the jobs that were counted outside any autocluster, those that `fetched` lacks.
Count unnumbered_jobs_missing(const JobAds::ByShape& fetched, const JobAds::IdleJobs& idle) {
  Count missing = 0;
  for (const auto& [key, jobs] : idle) {
    if (!key.autocluster.empty()) continue;
    const auto found = fetched.find(key);
    missing += std::max<Count>(0, jobs - (found == fetched.end() ? 0 : jobs_in(found->second)));
  }
  return missing;
}

/// A submission wakes the negotiator, so new jobs often get their autocluster just after they were counted.
/// What an autocluster has gained since then also stands for the like jobs that had none.
void follow_into_autoclusters(JobAds::ByShape& fetched, const JobAds::IdleJobs& idle) {
  for (const auto& [key, jobs] : idle) {
    if (!key.autocluster.empty()) continue;
    auto& ads = fetched[key];
    if (jobs_in(ads) >= jobs) continue;
    for (auto each = fetched.upper_bound(key); each != fetched.end() && each->first.cells == key.cells;
         ++each) {
      const auto before = idle.find(each->first);
      const auto gained = jobs_in(each->second) - (before == idle.end() ? 0 : before->second);
      if (gained <= 0) continue;
      auto newcomers = each->second;
      share_out(newcomers, gained, true);
      ads.insert(ads.end(), newcomers.begin(), newcomers.end());
    }
  }
}

}  // namespace

Task<QueuePtr> JobAds::add_to(std::shared_ptr<Queue> read, Session session, ScheddAddress address,
                              AttributeNames for_start, std::string among) {
  auto& queue = *read;
  if (for_start != for_start_) known_.clear();
  queue.read_by_start = for_start_ = std::move(for_start);
  --reads_until_stale_;
  const auto idle = idle_jobs_by_key(queue);
  if (const auto which = jobs_to_ask_for(idle)) {
    const bool asks_for_all = reads_until_stale_ < 0;
    auto fetched = co_await fetch_safely(queue, session, address, among, *which);
    const auto missing = fetched ? unnumbered_jobs_missing(*fetched, idle) : 0;
    if (!asks_for_all && missing > unreadable_jobs_) {
      reads_until_stale_ = -1;
      if (auto all = co_await fetch_safely(queue, session, address, among, "true")) fetched = std::move(all);
    }
    if (fetched) {
      if (missing > 0) follow_into_autoclusters(*fetched, idle);
      unreadable_jobs_ = unnumbered_jobs_missing(*fetched, idle);
      fetched->merge(known_);
      known_ = *std::move(fetched);
    }
  }

  ByShape kept;
  for (auto& shape : queue.shapes) {
    const auto found =
        shape.unreadable.contains("JobStatus") ? known_.end() : known_.find(key_of(shape, queue));
    if (found == known_.end()) continue;
    shape.ads = kept.insert(*found).first->second;
    share_out(shape.ads, shape.counts.idle, !found->first.autocluster.empty());
  }
  known_ = std::move(kept);
  co_return read;
}

/// A constraint, unless all idle jobs are known.
std::optional<std::string> JobAds::jobs_to_ask_for(const IdleJobs& idle) const {
  std::vector<std::pair<Count, std::string_view>> unknown;
  for (const auto& [key, jobs] : idle) {
    const auto known = key.autocluster.empty() || reads_until_stale_ < 0 ? known_.end() : known_.find(key);
    if (known == known_.end() || known->second.size() > 1) unknown.emplace_back(-jobs, key.autocluster);
  }
  if (unknown.empty()) return std::nullopt;
  if (reads_until_stale_ < 0) return "true";
  std::ranges::sort(unknown);
  const auto largest =
      std::ranges::to<std::vector>(unknown | std::views::values | std::views::take(most_autoclusters_named));
  return is_like_any("AutoClusterId", largest);
}

/// Tries again with a stricter screen, in case a job's expression failed the query.
Task<SourceResult<JobAds::ByShape>> JobAds::fetch_safely(const Queue& queue, Session session,
                                                         ScheddAddress address, std::string among,
                                                         std::string which) {
  const bool asks_for_all = reads_until_stale_ < 0;
  if (asks_for_all) reads_until_stale_ = reads_an_autocluster_lasts;
  const auto constraint = fmt::format("({}) =?= true && {}", among, which);
  const auto screen = strict_screen_.value_or(Screen(Screen::For::schedd));
  auto fetched = co_await fetch(queue, {session.with_time_share(2), address, screen}, constraint, false);
  if (!fetched) {
    strict_screen_ = screen.after(fetched.error());
    co_return co_await fetch(queue, {session, address, *strict_screen_}, constraint, true);
  }
  if (asks_for_all && fatal_.empty()) strict_screen_.reset();
  co_return fetched;
}

Task<SourceResult<JobAds::ByShape>> JobAds::fetch(const Queue& queue, JobQuery query, std::string which,
                                                  bool searches) {
  auto for_matching = for_start_;
  for_matching.insert({"RequestCpus", "RequestMemory", "RequestGPUs", "RequestDisk"});
  for_matching.erase("Requirements");
  auto others = for_matching;
  others.insert(queue.attributes.begin(), queue.attributes.end());
  others.insert("JobStatus");
  std::vector<std::string> columns{"ClusterId", "ProcId", "Requirements"};
  columns.insert(columns.end(), others.begin(), others.end());
  const auto named = std::span(columns).subspan(2);

  query.gives_up_at = std::nullopt;
  OddJobs odd_jobs(query, columns, is_idle, fatal_);
  if (query.screen.is_second_try()) {
    if (const auto found = co_await odd_jobs.find_costly_ones(searches); !found)
      co_return std::unexpected(found.error());
  }
  // The schedd puts the constraint to each job, and again to each group's ad, which has JobIds and no job id.
  auto constraint = fmt::format(
      R"({} && ({} && {} || unparse(JobIds) != "") =?= true && unparse(self) == "" && {} && {} && {})",
      is_idle, which, odd_jobs.is_not_set_aside(), has_plain_autocluster_attrs,
      query.screen.can_group_by(named.first(1)), query.screen.can_group_by(named.subspan(1)));
  // Naming an attribute makes the schedd group by it and send it, along with all that it reads.
  std::vector<std::string> printed{"JobCount", "string(self)", "size(AutoClusterAttrs)",
                                   fmt::format("size(strcat(unparse({})))", fmt::join(named, "), unparse("))};

  std::vector<std::string_view> roots(for_matching.begin(), for_matching.end());
  roots.emplace_back("Requirements");
  ByShape by_shape;
  std::unordered_set<std::uint64_t> seen;  // A schedd whose reader is slow repeats rows.
  std::unordered_map<std::uint64_t, RawAdPtr> distinct;
  const auto now = query.session.now().unix_time;
  const auto read = co_await query.session.job_groups(
      query.address, std::move(constraint), std::move(printed), most_job_ads, [&](const Row& row) {
        const auto jobs = quantity(row[0]);
        const auto whole = RawAd::parse(row.text(1));
        if (!jobs || !whole || !seen.insert(whole->hash()).second) return;
        if (!autocluster_covers(*whole, for_start_)) reads_until_stale_ = 0;
        RawAd kept(whole->reached_from(roots));
        auto& shared = distinct[kept.hash()];
        if (!shared || *shared != kept) shared = std::make_shared<RawAd>(std::move(kept));
        by_shape[key_of(*whole, queue, now)].emplace_back(shared, static_cast<Count>(*jobs));
      });
  co_return read.transform([&] { return std::move(by_shape); });
}

}  // namespace glidepath::condor
