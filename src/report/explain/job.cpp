#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "model/slot_ad.hpp"
#include "report/explain/clauses.hpp"
#include "report/explain/entries_for_job.hpp"
#include "report/explain/lots.hpp"

namespace glidepath::explain {
namespace {

using report::JobVerdict;

constexpr std::size_t most_kinds = 5;   // Of a cluster or an owner. The others are summed up by verdict.
constexpr int most_jobs_followed = 10;  // Through the entries. Many schedds may have a job of one id.

/// The lots whose jobs have the same verdicts, for the same reasons.
struct Kind {
  const Lot* largest;
  Count count = 0;
  std::vector<Outcome> like_jobs{};  // The most common first.

  [[nodiscard]] JobVerdict verdict() const { return like_jobs.front().verdict; }
};

/// The worst first, and then the largest.
std::vector<Kind> kinds_among(std::span<const Lot> lots) {
  using Reasons = std::set<std::pair<JobVerdict, std::string_view>>;
  std::map<std::pair<bool, Reasons>, Kind> by_reasons;
  for (const auto& lot : lots) {
    Reasons reasons;
    for (const auto& each : lot.like_jobs) reasons.emplace(each.verdict, each.why);
    auto& kind = by_reasons.try_emplace({lot.is_preview, std::move(reasons)}, &lot).first->second;
    if (lot.count > kind.largest->count) kind.largest = &lot;
    kind.count += lot.count;
    for (const auto& each : lot.like_jobs) add_outcome(kind.like_jobs, each);
  }
  auto kinds = std::ranges::to<std::vector>(by_reasons | std::views::values | std::views::as_rvalue);
  for (auto& kind : kinds) {
    std::ranges::stable_sort(kind.like_jobs, std::greater{},
                             [](const Outcome& each) { return std::pair(each.count, each.verdict); });
  }
  std::ranges::stable_sort(kinds, std::greater{},
                           [](const Kind& each) { return std::pair(each.verdict(), each.count); });
  return kinds;
}

/// Empty if they all have one verdict.
std::string remark_on_split(std::span<const Outcome> like_jobs) {
  std::map<JobVerdict, Count, std::greater<>> counts;
  for (const auto& each : like_jobs) counts[each.verdict] += each.count;
  if (counts.size() < 2) return {};
  const auto parts = counts | std::views::transform([](const auto& each) {
                       return fmt::format("{} {}", each.second, each.first);
                     });
  return fmt::format(" Like jobs are split: {}. Which are which is the negotiator's choice.",
                     fmt::join(parts, ", "));
}

JobAnswer judged_as(std::string about, JobVerdict verdict, const std::string& why,
                    std::optional<Count> count) {
  return {std::move(about), fmt::format("{}: {}.", verdict, why), verdict, why, JobState::idle, count};
}

std::string_view meaning_of(JobState state) {
  switch (state) {
    case JobState::running: return "a running job needs no pilot";
    case JobState::held: return "a held job asks for no pilot until it is released; see `condor_q -hold`";
    case JobState::suspended: return "a suspended job keeps its slot, and needs no pilot";
    case JobState::leaving: return "a job that is removed, completed or sending its output needs no pilot";
    case JobState::unmaterialized:
      return "the schedd has yet to materialise such a job, and until then it has no verdict; see `condor_q "
             "-factory`";
    case JobState::idle:
    case JobState::unknown: return {};
  }
  std::unreachable();
}

std::string remark_on_requirements(const config::Config& config) {
  if (std::ranges::all_of(config.groups,
                          [](const auto& group) { return group.sizing.evaluates_requirements(); }))
    return "The entries are judged by their new pilots. For the slots that the pool has now, see `condor_q "
           "-better-analyze`.";
  return "Only `jobs`, `match` and size are judged in a group that does not evaluate Requirements. The job's "
         "Requirements and the pilots' `start` can still keep it off a slot; see `condor_q -better-analyze`.";
}

/// Why the cycle may lack jobs that a question is about. A schedd that failed in it may answer now.
std::vector<std::string> gaps_in(const Snapshot& snapshot, const Question& question) {
  std::vector<std::string> gaps;
  for (const auto& schedd : snapshot.ignored_schedds) {
    if (question.covers_schedd(schedd))
      gaps.push_back(fmt::format("schedd {} cannot be read, and is ignored", schedd));
  }
  for (const auto& [schedd, queue] : snapshot.queues) {
    if (!queue && question.owner && question.covers_schedd(schedd))
      gaps.push_back(fmt::format("schedd {} cannot be read", schedd));
  }
  if (snapshot.queues.contains(question.schedd) || snapshot.ignored_schedds.contains(question.schedd))
    return gaps;
  if (!snapshot.pool || snapshot.pool->young) {
    gaps.emplace_back("the pool collector is failing or has just started, so not every schedd may be known");
  } else if (!question.schedd.empty()) {
    gaps.push_back(fmt::format("no group reads a schedd {:.200}", question.schedd));
  }
  return gaps;
}

class JobsAnswerer {
 public:
  JobsAnswerer(const cycle::Cycle& cycle, const health::Problems& problems, const Question& question)
      : cycle_(cycle),
        problems_(problems),
        question_(question),
        is_one_job_(question.job && question.job->process),
        name_(question.job ? fmt::format("{} {}", is_one_job_ ? "Job" : "Cluster", question.job->text())
                           : fmt::format("Owner {:.200}", question.owner.value_or(""))),
        answer_{.time = format_time(cycle.input->now.unix_time),
                .cycle = cycle.number,
                .warnings = gaps_in(cycle.input->snapshot, question)} {}

  void add_owners_jobs() {
    judged_ = lots_of_owner(cycle_, problems_, question_);
    add_idle(name_, judged_.lots);
    Count running = 0;
    for (const auto& [schedd, queue] : cycle_.input->snapshot.queues) {
      if (!queue || !question_.covers_schedd(schedd)) continue;
      if (!queue->column_of("Owner"))
        answer_.warnings.push_back("that cycle did not read the owners at " + schedd);
      for (const auto& shape : queue->shapes)
        running +=
            shape.counts.running > 0 && queue->owner_of(shape) == question_.owner ? shape.counts.running : 0;
    }
    add_not_idle(name_, JobState::running, running);
  }

  void add_found(const FoundJobs& found) {
    answer_.warnings.insert(answer_.warnings.begin(), found.failures.begin(), found.failures.end());
    judged_ = lots_among(cycle_, problems_, found);
    for (const auto& [schedd, jobs] : found.by_schedd) {
      const auto subject = fmt::format("{} on {}", name_, schedd);
      // Those of one schedd stand together.
      const auto first = std::ranges::find(judged_.lots, &schedd, &Lot::schedd);
      add_idle(subject, std::span(first, static_cast<std::size_t>(
                                             std::ranges::count(judged_.lots, &schedd, &Lot::schedd))));
      Count running = 0;
      for (const auto& shape : jobs.live->shapes) running += shape.counts.running;
      add_not_idle(subject, JobState::running, running);
      if (is_one_job_ && running > 0) follow(cycle_, schedd, jobs.live);
      add_not_idle(subject, JobState::held, jobs.held);
      add_not_idle(subject, JobState::suspended, jobs.suspended);
      add_not_idle(subject, JobState::leaving, jobs.leaving);
      add_not_idle(subject, JobState::unmaterialized, jobs.unmaterialized);
    }
  }

  Answer finish() && {
    const auto& gaps = answer_.warnings;
    auto& jobs = answer_.jobs;
    auto& note = answer_.note;
    if (!gaps.empty() && (jobs.empty() || question_.owner)) {
      const auto why = fmt::format("there may be {} that cannot be seen: {}",
                                   is_one_job_ ? "such a job" : "jobs", first_few(gaps, 3));
      jobs.emplace_back(judged_as(name_, JobVerdict::unknown, why, std::nullopt)).state = JobState::unknown;
    }
    if (question_.owner) {
      note = jobs.empty()
                 ? fmt::format("that cycle saw no idle or running job of '{:.200}'", *question_.owner)
                 : "Only the idle and running jobs that the cycle saw are counted. ";
    } else if (jobs.empty()) {
      note =
          fmt::format("every schedd that is read has answered, and none has a {} in its queue", lower(name_));
    }
    if (!jobs.empty()) note += remark_on_requirements(*cycle_.decisions->config);
    if (const auto mistake = no_such_group(*cycle_.decisions->config, question_.scope))
      answer_.warnings.push_back(*mistake);
    return std::move(answer_);
  }

 private:
  void add_idle(const std::string& subject, std::span<const Lot> lots) {
    const auto kinds = kinds_among(lots);
    for (std::size_t i = 0; i < std::min(kinds.size(), most_kinds); ++i) {
      add_kind(kinds.size() > 1 ? fmt::format("{}, kind {} of {}", subject, i + 1, kinds.size()) : subject,
               kinds[i]);
    }
    const auto have_one_verdict = [](const Kind& a, const Kind& b) { return a.verdict() == b.verdict(); };
    for (const auto others : kinds | std::views::drop(most_kinds) | std::views::chunk_by(have_one_verdict)) {
      const auto count =
          std::ranges::fold_left(others | std::views::transform(&Kind::count), Count{0}, std::plus{});
      auto& summed = answer_.jobs.emplace_back(
          judged_as(fmt::format("{}, {} ({})", subject, counted(std::ranges::distance(others), "more kind"),
                                counted(count, "job")),
                    others.front().verdict(), "`glidepath jobs --owner` lists the reasons", count));
      summed.preview = std::ranges::any_of(others, [](const Kind& each) { return each.largest->is_preview; });
    }
  }

  void add_kind(std::string about, const Kind& kind) {
    const auto& lot = *kind.largest;
    if (!is_one_job_) {
      const auto example = lot.example().transform([&](const std::string& id) {
        return fmt::format(", such as {}{}", id, question_.owner ? " on " + *lot.schedd : "");
      });
      about += fmt::format(" ({}{})", counted(kind.count, "job"), example.value_or(""));
    }
    auto& job = answer_.jobs.emplace_back(
        judged_as(std::move(about), kind.verdict(), kind.like_jobs.front().why, kind.count));
    job.like_jobs = kind.like_jobs;
    job.preview = lot.is_preview;
    job.verdict += remark_on_split(job.like_jobs);
    if (job.preview)
      job.verdict +=
          " This is a preview: the cycle had not seen these jobs, and was planned again with them.";
    follow(job.preview ? *judged_.preview : cycle_, *lot.schedd,
           std::make_shared<Queue>(lot.queue->attributes, std::vector{lot.shape_of(1)},
                                   lot.queue->read_by_start));
  }

  void add_not_idle(const std::string& subject, JobState state, Count count) {
    if (count == 0) return;
    answer_.jobs.push_back({is_one_job_ ? subject : fmt::format("{} ({} {})", subject, count, state),
                            fmt::format("{}: {}.", state, meaning_of(state)), std::nullopt,
                            std::string(meaning_of(state)), state, count});
  }

  /// For the last item of the answer.
  void follow(const cycle::Cycle& cycle, const std::string& schedd, const QueuePtr& job) {
    if (++jobs_followed_ > most_jobs_followed) return;
    std::ranges::move(go_through_entries(cycle, problems_, question_.scope, schedd, job, answer_.jobs.back()),
                      std::back_inserter(answer_.explanations));
  }

  const cycle::Cycle& cycle_;
  const health::Problems& problems_;
  const Question& question_;
  bool is_one_job_;
  std::string name_;
  Answer answer_;
  JudgedLots judged_;
  int jobs_followed_ = 0;
};

}  // namespace

JobReading reading_as_in(const cycle::CycleInput& input, const std::string& schedd) {
  const auto& config = *input.setup.config;
  const auto& pool = input.snapshot.pool;
  const auto& queue = input.snapshot.queues.at(schedd);
  if (!queue)
    return {WantedOfJobs::by(config),
            read_by_start(config, schedd, pool ? pool->read_by_start : AttributeNames{})};
  return {{{queue->attributes.begin(), queue->attributes.end()}, queue->waits},
          read_by_start(config, schedd, queue->read_by_start)};
}

Answer jobs(const cycle::Cycle& cycle, const health::Problems& problems, const Question& question,
            const FoundJobs& found) {
  JobsAnswerer answerer(cycle, problems, question);
  if (question.job) {
    answerer.add_found(found);
  } else {
    answerer.add_owners_jobs();
  }
  return std::move(answerer).finish();
}

}  // namespace glidepath::explain
