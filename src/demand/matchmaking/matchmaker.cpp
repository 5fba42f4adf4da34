#include "demand/matchmaking/matchmaker.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <ranges>

#include "base/classad/evaluator.hpp"
#include "demand/matchmaking/clauses.hpp"
#include "demand/matchmaking/values_read.hpp"
#include "model/slot_ad.hpp"

namespace glidepath::demand {
namespace {

constexpr std::size_t most_distinct_jobs = 50'000;
constexpr std::size_t most_partitions = 2000;
constexpr std::size_t most_names_in_a_clause = 500;

/// The steps that the jobs, or the slots, may take in one cycle. Each ad may take a hundredth of what is
/// left, and always enough for an ordinary expression. So costly ads run out, and the others do not.
class Allowance {
 public:
  [[nodiscard]] bool admits(const Party& party) const {
    return party.steps < std::max<Count>(left_ / 100, 4000);
  }
  void spend(Count steps) { left_ -= steps; }

 private:
  Count left_ = 50'000'000;
};

Answer answer_of(const std::optional<Value>& value) {
  if (!value) return Answer::unknown;
  return *value == Value(true) || value->number().value_or(0) != 0 ? Answer::yes : Answer::no;
}

bool is_read_by(const RawAd& ad, std::string_view name) {
  return std::ranges::any_of(ad.attributes(), [&](const RawAttribute& attribute) {
    return std::ranges::binary_search(attribute.references(), name, LessIgnoringCase{},
                                      &RawAttribute::Reference::name);
  });
}

}  // namespace

class Matchmaker::State {
  using Key = std::vector<const void*>;
  using Bits = boost::dynamic_bitset<>;

  /// Sorts the slots into classes that agree on some attributes.
  struct Partition {
    Reach::Names names;
    boost::unordered_flat_map<std::size_t, std::size_t> class_of_slot{};
    boost::unordered_flat_map<Key, std::size_t> classes{};
  };

  /// One clause, for the jobs that agree on all that it reads.
  struct Term {
    const RawAttribute* clause;
    bool is_the_jobs;
    Partition* partition = nullptr;  // Null if the clause is past a limit.
    boost::unordered_flat_map<std::size_t, Answer> by_class{};
    std::optional<Answers> for_all{};
  };

  struct SlotClause {
    const RawAttribute* clause;
    bool compares_size;
    std::vector<std::size_t> slots{};
  };

  struct JudgedSlot {
    Party party;
    bool is_partial;
    std::vector<std::size_t> clauses{};  // Places in `slot_clauses_`.
  };

  struct Job {
    WrittenJob written;
    Party party;
    std::vector<Term*> own_terms{};
    boost::unordered_flat_map<std::size_t, Term*> slot_terms{};
    std::optional<Answers> for_all{};
  };

 public:
  State(const std::vector<Slot>& slots, UnixTime now)
      : now_(now), all_unknown_{Bits(slots.size()), ~Bits(slots.size()), Bits(slots.size())} {
    boost::unordered_flat_map<const void*, std::size_t> places;
    slots_.reserve(slots.size());
    for (const auto& [ad, is_partial] : slots) {
      reach_.add_slot(*ad);
      auto& slot = slots_.emplace_back(
          Party{ad, [is_partial](std::string_view name) { return is_partial || is_bookkeeping(name); }},
          is_partial);
      for (const auto* clause : clauses_of(*ad)) {
        const auto [place, is_new] = places.try_emplace(clause->identity(), slot_clauses_.size());
        if (is_new) slot_clauses_.emplace_back(clause, compares_size(*clause));
        slot_clauses_[place->second].slots.push_back(slots_.size() - 1);
        slot.clauses.push_back(place->second);
      }
    }
    for (const auto& each : slot_clauses_) {
      if (!each.compares_size) std::ranges::copy(reach_.of(*each.clause), std::back_inserter(read_by_slots_));
    }
    std::ranges::sort(read_by_slots_);
    read_by_slots_.erase(std::ranges::unique(read_by_slots_).begin(), read_by_slots_.end());
  }

  /// Also gives the clause that said no.
  std::pair<Answer, const RawAttribute*> judge(const WrittenJob& written, std::size_t slot) {
    auto* const job = job_for(written);
    if (job == nullptr) return {Answer::unknown, nullptr};
    auto worst = Answer::yes;
    const auto refuses = [&](Term& term) {
      return (worst = std::min(worst, answer(term, *job, slot))) == Answer::no;
    };
    for (auto* term : job->own_terms) {
      if (refuses(*term)) return {worst, term->clause};
    }
    for (const auto clause : slots_[slot].clauses) {
      if (auto* const term = slot_term(*job, clause); term != nullptr && refuses(*term))
        return {worst, term->clause};
    }
    return {worst, nullptr};
  }

  std::vector<FailedClause> failing_clauses(const WrittenJob& written, std::size_t slot) {
    auto* const job = job_for(written);
    if (job == nullptr) return {};
    auto terms = job->own_terms;
    for (const auto clause : slots_[slot].clauses) terms.push_back(slot_term(*job, clause));
    std::vector<FailedClause> failed;
    std::set<const Term*> seen{nullptr};
    for (auto* term : terms) {
      if (!seen.insert(term).second || answer(*term, *job, slot) != Answer::no) continue;
      failed.emplace_back(
          term->clause, term->is_the_jobs,
          values_read(*term->clause, term->is_the_jobs, job->party, slots_[slot].party, now_));
    }
    return failed;
  }

  const Answers& judge_all(const WrittenJob& written) {
    auto* const job = job_for(written);
    if (job == nullptr) return all_unknown_;
    if (job->for_all) return *job->for_all;
    auto& all = job->for_all.emplace(all_unknown_.no, all_unknown_.no, all_unknown_.no);
    const auto add = [&](Term& term, const auto& slots) {
      const auto* const answers = answers_of(term, *job, slots);
      if (answers == nullptr) {
        for (const auto slot : slots) all.unknown.set(slot);
        return;
      }
      all.no |= answers->no;
      all.unknown |= answers->unknown;
      all.less_likely |= answers->less_likely;
    };
    for (auto* term : job->own_terms) add(*term, std::views::iota(std::size_t{0}, slots_.size()));
    for (std::size_t clause = 0; clause < slot_clauses_.size(); ++clause) {
      if (auto* const term = slot_term(*job, clause)) add(*term, slot_clauses_[clause].slots);
    }
    return all;
  }

 private:
  /// Null if nothing can be known of it.
  Job* job_for(const WrittenJob& written) {
    if (written.ad == nullptr) return nullptr;
    if (written == last_written_) return last_job_;
    last_written_ = written;
    auto clauses = clauses_of(*written.ad);
    if (written.has_plain_size)
      std::erase_if(clauses, [](const auto* clause) { return compares_size(*clause); });

    auto names = read_by_slots_;
    for (const auto* clause : clauses) std::ranges::copy(reach_.of(*clause), std::back_inserter(names));
    std::ranges::sort(names);
    auto key = written.has_plain_size ? reach_.through_job(*written.ad, names) : Key{written.ad};
    key.push_back(written.read_by_start);
    for (const auto* clause : clauses) key.push_back(clause->identity());
    if (jobs_.size() >= most_distinct_jobs && !jobs_.contains(key)) return last_job_ = nullptr;

    const auto [known, is_new] = jobs_.try_emplace(std::move(key), written);
    auto& job = known->second;
    if (!is_new) return last_job_ = &job;
    job.party = {written.ad, [written](std::string_view name) {
                   return !written.read_by_start->contains(name) && !is_read_by(*written.ad, name);
                 }};
    for (const auto* clause : clauses) job.own_terms.push_back(&term_for(*clause, true, job));
    return last_job_ = &job;
  }

  /// Null if the clause is left to the caller.
  Term* slot_term(Job& job, std::size_t place) {
    const auto& clause = slot_clauses_[place];
    if (clause.compares_size && job.written.has_plain_size) return nullptr;
    auto& term = job.slot_terms[place];
    if (term == nullptr) term = &term_for(*clause.clause, false, job);
    return term;
  }

  Term& term_for(const RawAttribute& clause, bool is_the_jobs, const Job& job) {
    auto names = reach_.of(clause);
    auto key = reach_.through_job(*job.written.ad, names);
    key.insert(key.end(), {clause.identity(), job.written.read_by_start, is_the_jobs ? this : nullptr});
    const auto [known, is_new] = terms_.try_emplace(std::move(key), &clause, is_the_jobs);
    std::erase_if(names, [&](Reach::NameId name) { return !reach_.is_in_a_slot(name); });
    if (is_new && names.size() <= most_names_in_a_clause &&
        (partitions_.size() < most_partitions || partitions_.contains(names)))
      known->second.partition = &partitions_.try_emplace(names, names).first->second;
    return known->second;
  }

  std::size_t class_of(std::size_t slot, Partition& partition) {
    const auto [known, is_new] = partition.class_of_slot.try_emplace(slot);
    if (!is_new) return known->second;
    key_.assign(1, slots_[slot].is_partial ? this : nullptr);
    for (const auto name : partition.names) {
      const auto* const attribute = slots_[slot].party.ad->find(reach_.name(name));
      key_.push_back(attribute != nullptr ? attribute->identity() : nullptr);
    }
    return known->second = partition.classes.try_emplace(key_, partition.classes.size()).first->second;
  }

  Answer answer(Term& term, Job& job, std::size_t slot) {
    if (term.partition == nullptr) return Answer::unknown;
    const auto slot_class = class_of(slot, *term.partition);
    if (const auto known = term.by_class.find(slot_class); known != term.by_class.end()) return known->second;
    auto& machine = slots_[slot].party;
    if (!for_jobs_.admits(job.party) || !for_slots_.admits(machine)) return Answer::unknown;
    const auto before = std::pair(job.party.steps, machine.steps);
    const auto value = term.is_the_jobs ? evaluate(*term.clause, job.party, machine, now_)
                                        : evaluate(*term.clause, machine, job.party, now_);
    for_jobs_.spend(job.party.steps - before.first);
    for_slots_.spend(machine.steps - before.second);
    return term.by_class[slot_class] = answer_of(value);
  }

  /// Null if the job runs out of steps, so that another job with this term can still have it judged.
  const Answers* answers_of(Term& term, Job& job, const auto& slots) {
    if (term.for_all) return &*term.for_all;
    Answers answers{all_unknown_.no, all_unknown_.no, all_unknown_.no};
    bool is_met = false;
    for (const auto slot : slots) {
      const auto said = answer(term, job, slot);
      if (said == Answer::unknown && !for_jobs_.admits(job.party)) return nullptr;
      (said == Answer::no ? answers.no : answers.unknown)[slot] = said != Answer::yes;
      is_met |= said == Answer::yes;
    }
    if (is_met) answers.less_likely = answers.unknown;
    return &term.for_all.emplace(std::move(answers));
  }

  UnixTime now_;
  Answers all_unknown_;
  Reach reach_;
  std::vector<JudgedSlot> slots_;
  std::vector<SlotClause> slot_clauses_;
  Reach::Names read_by_slots_;
  boost::unordered_node_map<Key, Job> jobs_;
  boost::unordered_node_map<Key, Term> terms_;
  boost::unordered_node_map<Reach::Names, Partition> partitions_;
  Allowance for_jobs_, for_slots_;
  WrittenJob last_written_;
  Job* last_job_ = nullptr;
  Key key_;  // Kept for its capacity.
};

Matchmaker::Matchmaker(const std::vector<Slot>& slots, UnixTime now)
    : state_(std::make_unique<State>(slots, now)) {}
Matchmaker::Matchmaker(Matchmaker&&) noexcept = default;
Matchmaker& Matchmaker::operator=(Matchmaker&&) noexcept = default;
Matchmaker::~Matchmaker() = default;

Answer Matchmaker::judge(const WrittenJob& job, std::size_t slot) { return state_->judge(job, slot).first; }

const Matchmaker::Answers& Matchmaker::judge_all(const WrittenJob& job) { return state_->judge_all(job); }

std::optional<std::string_view> Matchmaker::failing_clause(const WrittenJob& job, std::size_t slot) {
  const auto* const clause = state_->judge(job, slot).second;
  return clause != nullptr ? std::optional(clause->expression()) : std::nullopt;
}

std::vector<Matchmaker::FailedClause> Matchmaker::failing_clauses(const WrittenJob& job, std::size_t slot) {
  return state_->failing_clauses(job, slot);
}

}  // namespace glidepath::demand
