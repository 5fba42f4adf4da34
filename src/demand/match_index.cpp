#include "demand/match_index.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>
#include <ranges>

#include "base/classad/string_list.hpp"

namespace glidepath::demand {
namespace {

/// How many results one term may cache. Beyond that, further jobs are evaluated each time.
constexpr std::size_t room_for_truths = std::size_t{1} << 23U;

/// Answers `stringListMember(<of the entry>, <of the job>)` by looking the job's items up. So too
/// `identicalMember(<of the entry>, split(<of the job>, ...))`, which is how `import` writes it.
class ListIndex {
 public:
  /// Nothing if the term has another form.
  static std::optional<ListIndex> of(const Expression& term, std::span<const Operand> entries) {
    const auto [function, arguments] = term.outline();
    if (arguments.size() < 2 || arguments.size() > 3 || !arguments[0].references().job.empty() ||
        term.references().varies) {
      return std::nullopt;
    }
    ListIndex index;
    if (function == "stringlistmember" || function == "stringlistimember") {
      index.any_case_ = function == "stringlistimember";
      index.list_.assign(arguments.begin() + 1, arguments.end());
    } else if (const auto list = arguments[1].outline(); function == "identicalmember" &&
                                                         arguments.size() == 2 && list.operation == "split" &&
                                                         list.operands.size() == 2) {
      index.cut_ = pieces_of;
      index.list_ = list.operands;
    } else {
      return std::nullopt;
    }
    const auto reads_entry = [](const Expression& each) { return !each.references().entry.empty(); };
    if (std::ranges::any_of(index.list_, reads_entry)) return std::nullopt;
    const auto& of_job = term.references().job;
    if (of_job.size() == 1 && equal_ignoring_case(index.list_.front().text(), "job." + *of_job.begin()) &&
        (index.list_.size() == 1 || index.list_.back().references().job.empty())) {
      index.fixed_separators_ = index.separators_for(index.nothing_);
    }

    index.covered_.resize(entries.size());
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto item = index.matcher_.evaluate(arguments[0], index.nothing_, entries[i]);
      if (!item.string()) continue;
      index.by_item_[index.any_case_ ? lower(*item.string()) : std::string(*item.string())].push_back(i);
      index.covered_.set(i);
    }
    return index;
  }

  /// Whether the list is just the one job attribute that the term reads, so that nothing needs evaluating.
  [[nodiscard]] bool takes_a_literal() const { return fixed_separators_.has_value(); }

  /// Both add the entries that the job lists to `yes`, and return those that only libclassad can judge.
  EntrySet look_up(const Operand& job, const EntrySet& among, EntrySet& yes) {
    return look_up(matcher_.evaluate(list_.front(), job, nothing_), separators_for(job), among, yes);
  }
  EntrySet look_up(std::string_view literal, const EntrySet& among, EntrySet& yes) const {
    const auto list = Value::from_literal(literal);
    return list.is_absent() ? among : look_up(list, fixed_separators_.value_or(Value()), among, yes);
  }

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  Value separators_for(const Operand& job) {
    return list_.size() > 1 ? matcher_.evaluate(list_.back(), job, nothing_) : Value(usual_separators);
  }

  EntrySet look_up(const Value& list, const Value& separators, const EntrySet& among, EntrySet& yes) const {
    if (!list.string() || !separators.string()) return among;
    for (const auto item : cut_(*list.string(), *separators.string())) {
      const auto found = any_case_ ? by_item_.find(lower(item)) : by_item_.find(item);
      if (found == by_item_.end()) continue;
      for (const auto entry : found->second) yes[entry] = among[entry];
    }
    return among - covered_;
  }

  decltype(&items_of) cut_ = items_of;
  bool any_case_ = false;
  std::vector<Expression> list_;  // And its separators, if it has any.
  std::optional<Value> fixed_separators_;
  boost::unordered_flat_map<std::string, std::vector<std::size_t>, TextHash, std::equal_to<>> by_item_;
  EntrySet covered_;
  Matcher matcher_;
  Operand nothing_{Ad{}};
};

/// A list may hold an expression that reads the clock.
bool is_constant(std::string_view literal) { return !literal.starts_with('{') && !literal.starts_with('['); }

}  // namespace

Ad present(const Ad& ad, const AttributeNames& names) {
  Ad picked;
  for (const auto& name : names) {
    if (const auto& value = ad[name]; !value.is_absent()) picked.set(name, value);
  }
  return picked;
}

/// A part of the match with no logical operator on top.
class MatchIndex::Term {
 public:
  using Truth = MatchCache::Truth;

  Term(Expression expression, const Expression& match, std::span<const Ad> ads,
       std::span<const Operand> entries, MatchCache::Term earlier)
      : expression_(std::move(expression)), entries_(entries), index_(ListIndex::of(expression_, entries)) {
    const auto& all = match.references().job;
    for (const auto& name : expression_.references().job) {
      columns_.emplace_back(name, static_cast<std::size_t>(std::distance(all.begin(), all.find(name))));
    }
    sort_into_kinds(ads);
    if (earlier.kinds_of_entry == known_.kinds_of_entry) earlier_ = std::move(earlier);
  }

  MatchResult test(std::span<const std::string_view> job, const EntrySet& among) {
    MatchResult outcome{EntrySet(among.size()), EntrySet(among.size()), EntrySet(among.size())};
    operand_.reset();
    const auto rest = look_up(job, among, outcome.yes);
    if (rest.none()) return outcome;

    auto& truths = truths_of(job);
    EntrySet unused(among.size());
    const auto set_for = [&](std::size_t kind, std::size_t entry) -> EntrySet& {
      if (truths[kind] == Truth::unknown) truths[kind] = evaluate(operand_of(job), entries_[entry]);
      if (truths[kind] == Truth::no) return unused;
      if (truths[kind] == Truth::yes) return outcome.yes;
      return truths[kind] == Truth::error ? outcome.error : outcome.undefined;
    };
    if (constexpr std::size_t few = 16; members_.size() > few) {
      for_each_in(rest, [&](std::size_t entry) { set_for(kind_of_[entry], entry).set(entry); });
      return outcome;
    }
    for (std::size_t kind = 0; kind < members_.size(); ++kind) {
      if (const auto asked = members_[kind] & rest; asked.any()) set_for(kind, asked.find_first()) |= asked;
    }
    return outcome;
  }

  MatchCache::Term take_known() { return lasts_ ? std::move(known_) : MatchCache::Term{}; }

 private:
  /// Returns the entries that are left to evaluate.
  EntrySet look_up(std::span<const std::string_view> job, const EntrySet& among, EntrySet& yes) {
    if (!index_) return among;
    if (index_->takes_a_literal()) return index_->look_up(job[columns_.front().second], among, yes);
    return index_->look_up(operand_of(job), among, yes);
  }

  void sort_into_kinds(std::span<const Ad> ads) {
    std::unordered_map<std::string, std::size_t> kinds;
    for (const auto& ad : ads) {
      auto key = expression_.references().varies ? std::to_string(kind_of_.size()) : std::string();
      for (const auto& name : expression_.references().entry) {
        const auto literal = ad[name].literal();
        lasts_ &= is_constant(literal);
        key.append(literal).push_back('\0');
      }
      const auto [kind, is_new] = kinds.try_emplace(key, kinds.size());
      if (is_new) members_.emplace_back(ads.size());
      members_[kind->second].set(kind_of_.size());
      kind_of_.push_back(kind->second);
      if (is_new) known_.kinds_of_entry.push_back(std::move(key));
    }
  }

  std::vector<Truth>& truths_of(std::span<const std::string_view> job) {
    key_.clear();
    bool may_keep = !expression_.references().varies;
    for (const auto& [name, column] : columns_) {
      key_.append(job[column]).push_back('\0');
      may_keep &= is_constant(job[column]);
    }
    auto& kept = known_.by_job;
    if (const auto found = kept.find(key_); found != kept.end()) return found->second;
    if (auto node = earlier_.by_job.extract(key_)) return kept.insert(std::move(node)).position->second;
    auto& truths = may_keep && kept.size() * members_.size() < room_for_truths ? kept[key_] : scratch_;
    truths.assign(members_.size(), Truth::unknown);
    return truths;
  }

  const Operand& operand_of(std::span<const std::string_view> job) {
    if (operand_) return *operand_;
    Ad ad;
    for (const auto& [name, column] : columns_) {
      if (auto value = Value::from_literal(job[column]); !value.is_absent()) ad.set(name, std::move(value));
    }
    return operand_.emplace(ad);
  }

  Truth evaluate(const Operand& job, const Operand& entry) {
    const auto verdict = matcher_.test_strictly(expression_, job, entry);
    if (!verdict) return Truth::undefined;
    if (verdict == Verdict::error) return Truth::error;
    return verdict == Verdict::yes ? Truth::yes : Truth::no;
  }

  Expression expression_;
  std::span<const Operand> entries_;
  std::optional<ListIndex> index_;
  std::vector<std::pair<std::string, std::size_t>> columns_;  // Where a job has each attribute that is read.
  std::vector<std::size_t> kind_of_;                          // By entry.
  std::vector<EntrySet> members_;                             // By kind.
  MatchCache::Term earlier_, known_;
  bool lasts_ = true;

  Matcher matcher_;
  std::optional<Operand> operand_;  // Of the job in hand, once it is needed.
  std::string key_;
  std::vector<Truth> scratch_;
};

struct MatchIndex::Node {
  enum class Kind : std::uint8_t { term, both, either, negation, choice };

  Kind kind = Kind::term;
  Term* term = nullptr;
  std::vector<Node> operands{};
};

MatchIndex::MatchIndex(const Expression& match, std::span<const Ad> entries, MatchCache earlier)
    : earlier_(std::move(earlier)) {
  std::vector<Ad> ads;
  for (const auto& entry : entries) {
    entries_.emplace_back(ads.emplace_back(present(entry, match.references().entry)));
  }
  root_ = std::make_unique<Node>(build(match, match, ads));
}

MatchIndex::~MatchIndex() = default;

MatchIndex::Node MatchIndex::build(const Expression& expression, const Expression& match,
                                   std::span<const Ad> entries) {
  using enum Node::Kind;
  const auto [operation, operands] = expression.outline();
  Node node;
  if (operation == "&&") node.kind = both;
  if (operation == "||") node.kind = either;
  if (operation == "!") node.kind = negation;
  if ((operation == "?:" || operation == "ifthenelse") && operands.size() == 3) node.kind = choice;
  if (node.kind != term) {
    for (const auto& operand : operands) node.operands.push_back(build(operand, match, entries));
    return node;
  }
  auto& known = terms_[expression.text()];
  if (!known) {
    known = std::make_unique<Term>(expression, match, entries, entries_,
                                   std::move(earlier_.terms_[expression.text()]));
  }
  node.term = known.get();
  return node;
}

MatchIndex::MatchResult MatchIndex::test(std::span<const std::string_view> job, const EntrySet& among) {
  return test(*root_, job, among);
}

// ClassAd logic goes from left to right, and stops at an error. `undefined || true` is true, and
// `undefined && false` is false; otherwise `undefined` spreads.
MatchIndex::MatchResult MatchIndex::test(const Node& node, std::span<const std::string_view> job,
                                         const EntrySet& among) {
  if (among.none()) return {among, among, among};
  if (node.kind == Node::Kind::term) return node.term->test(job, among);

  auto first = test(node.operands[0], job, among);
  const auto saying_no = [&] { return among - first.yes - first.error - first.undefined; };
  if (node.kind == Node::Kind::negation) {
    first.yes = saying_no();
  } else if (node.kind == Node::Kind::both) {
    for (const auto& operand : node.operands | std::views::drop(1)) {
      const auto next = test(operand, job, first.yes | first.undefined);
      first.undefined &= next.yes;
      first.undefined |= next.undefined;
      first.yes &= next.yes;
      first.error |= next.error;
    }
  } else if (node.kind == Node::Kind::either) {
    for (const auto& operand : node.operands | std::views::drop(1)) {
      const auto next = test(operand, job, among - first.yes - first.error);
      first.undefined = (first.undefined | next.undefined) - next.yes - next.error;
      first.yes |= next.yes;
      first.error |= next.error;
    }
  } else {
    const auto then = test(node.operands[1], job, first.yes);
    const auto otherwise = test(node.operands[2], job, saying_no());
    first.yes = then.yes | otherwise.yes;
    first.error |= then.error | otherwise.error;
    first.undefined |= then.undefined | otherwise.undefined;
  }
  return first;
}

MatchCache MatchIndex::take_cache() {
  MatchCache cache;
  for (auto& [text, term] : terms_) cache.terms_[text] = term->take_known();
  return cache;
}

}  // namespace glidepath::demand
