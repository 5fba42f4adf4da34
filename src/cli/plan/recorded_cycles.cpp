#include "cli/plan/recorded_cycles.hpp"

#include <algorithm>
#include <ranges>

#include "cli/plan/changes.hpp"
#include "cli/plan/unrecorded.hpp"
#include "cli/running_service.hpp"
#include "cycle/decide.hpp"
#include "model/ledger.hpp"

namespace glidepath::cli {
namespace {

/// A sample takes so many cycles in a row, so that the policy's memory has some to build on.
constexpr std::size_t cycles_in_a_run = 5;

/// The recorded pilots came for the recorded requests. From other requests a policy would learn that sites
/// ignore us, so what it knows of an entry comes from the record. If the record has nothing, as under another
/// policy, it keeps only what the pilots were like.
GroupMemory carried_into(GroupMemory carried, const GroupMemory& recorded) {
  for (auto& [id, entry] : carried.entries) {
    const auto then = recorded.entries.find(id);
    const bool was_learnt = then != recorded.entries.end() && then->second.learned != LearnedOfEntry{};
    entry.learned = was_learnt ? then->second.learned : LearnedOfEntry{.pilots = entry.learned.pilots};
  }
  return carried;
}

void add_to(MeanRequest& sum, const EntryDecision& entry) {
  sum.idle += static_cast<double>(entry.sent().idle);
  sum.max += static_cast<double>(entry.sent().max);
  sum.removing += entry.removal_sent() == Removal::no ? 0 : 1;
}

void divide(MeanRequest& sum, Count cycles) {
  for (auto* figure : {&sum.idle, &sum.max, &sum.removing})
    *figure /= static_cast<double>(std::max<Count>(cycles, 1));
}

/// A higher request would have been stored a cycle later, so what was stored then must not hide it.
void wait_for_no_ledger(cycle::Cycle& cycle) {
  if (!cycle.input->snapshot.spending) return;
  const auto input = std::make_shared<cycle::CycleInput>(*cycle.input);
  const auto spending = std::make_shared<Spending>(*input->snapshot.spending);
  spending->writes_ahead = false;
  input->snapshot.spending = spending;
  cycle.input = input;
}

/// Holds sums for each group and entry, and nothing for each cycle.
class RecordComparison {
 public:
  RecordComparison(const RecordedQuestion& question, RecordedCycles& found)
      : question_(question), found_(found) {}

  void add(Count number, Result<records::Record> record) {
    const auto last = std::exchange(last_, std::nullopt);
    if (!record) return note_unreadable();
    auto& recorded = record->cycle;
    const auto [config, unrecorded] = answerable_from(*recorded.input, question_.planned);
    for (const auto& what : unrecorded) ++unrecorded_[what];
    if (!config) return;

    wait_for_no_ledger(recorded);
    auto planned = under_config(recorded, config);
    if (last && last->number + 1 == recorded.number && record->summary.change != "start")
      carry(*last, planned);
    apply_credentials(planned);
    // Recomputed, so that no difference between two releases is laid to the file.
    recorded.decisions = records::replay(recorded);
    planned.decisions = records::replay(planned);
    ++found_.compared;
    add_requests(*recorded.decisions, *planned.decisions);
    add_jobs(number, record->summary.time, job_changes(recorded, planned));
    last_ = memories_after(planned);
  }

  void note_unreadable() { ++unrecorded_["the record cannot be read; see `glidepath replay`"]; }

  void finish() && {
    for (auto& row : rows_ | std::views::values) {
      if (row.differing_cycles == 0) continue;
      divide(row.recorded, found_.compared);
      divide(row.planned, found_.compared);
      found_.requests.push_back(std::move(row));
    }
    std::ranges::stable_sort(found_.requests, std::greater{}, [](const RecordedRow& row) {
      return std::tuple(row.planned.removing > row.recorded.removing,
                        std::abs(row.planned.idle - row.recorded.idle),
                        std::abs(row.planned.max - row.recorded.max));
    });
    divide(found_.recorded, found_.compared);
    divide(found_.planned, found_.compared);
    for (auto& each : jobs_ | std::views::values) found_.jobs.push_back(std::move(each));
    for (const auto& [what, cycles] : unrecorded_) found_.unrecorded.push_back({what, cycles});
    std::ranges::stable_sort(found_.unrecorded, std::greater{}, &Unrecorded::cycles);
  }

 private:
  struct Memories {
    Count number;  // Of the cycle that left them.
    std::map<std::string, GroupMemory> by_group{};
  };

  static Memories memories_after(const cycle::Cycle& cycle) {
    Memories after{cycle.number};
    for (const auto& [decided, memory] : std::views::zip(cycle.decisions->groups, cycle.memories)) {
      if (memory)
        after.by_group[decided.group->name] =
            cycle::memory_after(*decided.plan, *decided.group, cycle.input->snapshot);
    }
    return after;
  }

  static void carry(const Memories& last, cycle::Cycle& cycle) {
    for (auto&& [group, memory] : std::views::zip(cycle.input->setup.config->groups, cycle.memories)) {
      const auto carried = last.by_group.find(group.name);
      if (memory && carried != last.by_group.end()) memory = carried_into(carried->second, *memory);
    }
  }

  /// Where the file makes a request possible or impossible today, it is taken to have done so then.
  void apply_credentials(cycle::Cycle& cycle) const {
    const auto input = std::make_shared<cycle::CycleInput>(*cycle.input);
    for (const auto& [group, factory, entry, running, planned] : question_.changes_now) {
      if (!planned || planned->not_sent == running.value_or(PlannedRequest{}).not_sent) continue;
      const GroupEntry where{group, {factory, entry}};
      for (auto* skipped : {&cycle.skipped, &input->snapshot.skipped}) {
        skipped->erase(where);
        if (planned->not_sent) skipped->emplace(where, *planned->not_sent);
      }
    }
    cycle.input = input;
  }

  void add_requests(const Decisions& recorded, const Decisions& planned) {
    using Sent = std::tuple<Count, Count, Removal>;
    std::map<RecordedRow*, std::array<Sent, 2>> sent;
    for (const auto* decisions : {&recorded, &planned}) {
      const bool is_planned = decisions == &planned;
      for (const auto& [group, plan, entries] : decisions->groups) {
        for (const auto& entry : entries) {
          const auto& id = entry.id();
          auto& row = rows_.try_emplace({group->name, id}, group->name, id.collector, id.name).first->second;
          add_to(is_planned ? row.planned : row.recorded, entry);
          add_to(is_planned ? found_.planned : found_.recorded, entry);
          sent[&row].at(is_planned ? 1 : 0) = {entry.sent().idle, entry.sent().max, entry.removal_sent()};
        }
      }
    }
    std::erase_if(sent, [](const auto& each) { return each.second[0] == each.second[1]; });
    for (auto* row : sent | std::views::keys) ++row->differing_cycles;
    if (!sent.empty()) ++found_.differing;
  }

  void add_jobs(Count record, UnixTime time, const std::vector<JobChange>& changes) {
    const auto same_effect = [](const JobChange& a, const JobChange& b) { return a.effect == b.effect; };
    for (const auto reasons : changes | std::views::chunk_by(same_effect)) {
      const auto effect = reasons.front().effect;
      const auto count =
          std::ranges::fold_left(reasons | std::views::transform(&JobChange::count), Count{0}, std::plus{});
      auto& jobs = jobs_.try_emplace(effect, effect).first->second;
      ++jobs.cycles;
      if (count > jobs.most)
        jobs = {effect, jobs.cycles, count, time, record, {reasons.begin(), reasons.end()}};
    }
  }

  const RecordedQuestion& question_;
  RecordedCycles& found_;
  std::optional<Memories> last_;
  std::map<GroupEntry, RecordedRow> rows_;
  std::map<JobChange::Effect, RecordedJobs> jobs_;
  std::map<std::string, Count> unrecorded_;
};

/// Takes every record if the budget allows, and otherwise runs that are spread evenly over those left.
void take_sample(std::span<const Count> numbers, const RecordedQuestion& question, RecordedCycles& found,
                 const std::function<void(Count)>& take) {
  const auto began = question.clock();
  for (Duration::rep runs = 1; !numbers.empty(); ++runs) {
    const auto run = numbers.first(std::min(cycles_in_a_run, numbers.size()));
    std::ranges::for_each(run, take);
    numbers = numbers.subspan(run.size());
    const auto spent = std::max(question.clock() - began, Duration{1});
    const auto more_runs = static_cast<std::size_t>(
        std::max<Duration::rep>((question.budget - spent) / std::max(spent / runs, Duration{1}), 1));
    if (numbers.size() <= more_runs * cycles_in_a_run) continue;
    found.sampled = true;
    numbers = numbers.subspan(numbers.size() / more_runs - cycles_in_a_run);
  }
}

std::vector<Period> gaps_among(std::vector<UnixTime> times, const RecordedQuestion& question) {
  const auto longest = longest_between_records(question.running->interval).count();
  times.insert(times.end(), {question.from, question.until});
  std::ranges::sort(times);
  std::vector<Period> gaps;
  for (const auto [from, until] : times | std::views::pairwise) {
    if (until - from > longest) gaps.push_back({from, until});
  }
  std::ranges::stable_sort(gaps, std::greater{},
                           [](const Period& gap) { return gap.until.unix_time - gap.from.unix_time; });
  return gaps;
}

std::vector<std::string> beyond_any_record(const config::Config& running, const config::Config& planned) {
  std::vector<std::string> limits{
      "Other requests would have brought other pilots, and those would have run other jobs. Each cycle is "
      "judged with the pilots and jobs that it really had.",
      "Records hold no credential and no staged file, and do not show what a pilot makes of its attrs."};
  if (!reads_alike(running, planned))
    limits.emplace_back("The file reads its sources otherwise. Records hold only what the service read.");
  if (running.interval != planned.interval)
    limits.emplace_back("The cycles came at the service's interval, and not at the file's.");
  return limits;
}

}  // namespace

RecordedCycles compare_with_records(const records::RecordStore& store, const RecordedQuestion& question) {
  RecordedCycles found{.from = question.from, .until = question.until};
  RecordComparison comparison(question, found);
  std::vector<Count> numbers;
  std::vector<UnixTime> times;
  Count unreadable = 0;  // Since the last record that is known to be too old.
  for (const auto number : store.items() | std::views::keys) {
    const auto summary = store.summary(number);
    if (!summary) ++unreadable;
    if (summary && summary->time < question.from) unreadable = 0;
    if (!summary || summary->time < question.from || summary->time > question.until) continue;
    numbers.push_back(number);
    times.push_back(summary->time);
  }
  for (; unreadable > 0; --unreadable) comparison.note_unreadable();
  found.records = std::ssize(numbers);
  take_sample(numbers, question, found, [&](Count number) { comparison.add(number, store.record(number)); });
  std::move(comparison).finish();
  found.gaps = gaps_among(std::move(times), question);
  found.cannot_tell = beyond_any_record(*question.running, *question.planned);
  return found;
}

}  // namespace glidepath::cli
