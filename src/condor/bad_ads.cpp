#include "condor/bad_ads.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "condor/constraints.hpp"
#include "condor/diagnosis.hpp"

namespace glidepath::condor {
namespace {

// A crash or a stall adds 2 to the suspicion. A lost connection adds 1: it is common, but it is also all
// that a tool says of an ad that is too large to receive.
constexpr int worth_a_survey = 2;
constexpr int worth_bisecting = 4;
constexpr int after_a_search_in_vain = -8;

/// The daemon puts the constraint to every ad, and each set costs a query.
constexpr std::size_t longest_constraint = 16000;
constexpr std::size_t most_sets = 4;

std::string all_simple(const AttributeNames& attributes) {
  return fmt::format("({})", fmt::join(attributes | std::views::transform(is_simple), " && "));
}

/// If they are too many to name, every ad with an expression in one of those attributes goes with them.
std::string constraint_for(const Culprits& culprits, const AdSource& source) {
  const auto named = source.any_of(culprits.ids);
  return fmt::format("({}) =?= true",
                     named.size() <= longest_constraint ? named : '!' + all_simple(culprits.attributes));
}

void merge(Culprits& into, const Culprits& from) {
  into.attributes.insert(from.attributes.begin(), from.attributes.end());
  into.ids.insert(into.ids.end(), from.ids.begin(), from.ids.end());
  std::sort(into.ids.begin(), into.ids.end());
}

}  // namespace

std::string BadAds::excluded_from(const std::string& constraint, const AdSource& source) const {
  if (known_.empty()) return constraint;
  std::string others;
  for (const auto& each : known_) others += fmt::format("!({}) && ", constraint_for(each, source));
  return fmt::format("{}({})", others, constraint);
}

void BadAds::note_success() {
  suspicion_ = 0;
  bisection_ = {};
}

Failure BadAds::note_failure(Failure failure) {
  using enum Failure::Kind;
  if (failure.kind == connectivity) suspicion_ += 1;
  if (failure.kind == crashed || failure.kind == timeout) suspicion_ += 2;
  suspicion_ = std::min(suspicion_, worth_bisecting);
  failure.search_goes_on = suspicion_ >= worth_a_survey && !bisection_.is_stuck();
  return perhaps_by_an_ad(std::move(failure));
}

void BadAds::add(const std::vector<Culprits>& found, const AdSource& source) {
  for (const auto& culprits : found) {
    auto same = std::ranges::find(known_, culprits.attributes, &Culprits::attributes);
    merge(same != known_.end() ? *same : known_.emplace_back(), culprits);
  }
  // Sets that are not named could overlap.
  const auto too_long = [&](const Known& each) {
    return source.any_of(each.ids).size() > longest_constraint;
  };
  if (known_.size() <= most_sets && std::ranges::none_of(known_, too_long)) return;
  for (; known_.size() > 1; known_.pop_back()) merge(known_.front(), known_.back());
}

Task<std::monostate> BadAds::search(Session session, AdSource source) {
  if (std::exchange(known_failed_, false)) known_.clear();
  if (!bisection_.is_under_way()) {
    const auto found = co_await find_culprits(session, source, excluded_from("true", source));
    if (found) add(*found, source);
    if (found && (!found->empty() || suspicion_ < worth_bisecting)) co_return {};
  }
  const auto found = co_await bisection_.run(session, source, excluded_from("true", source));
  add(found, source);
  if (found.empty() && !bisection_.is_under_way()) suspicion_ = after_a_search_in_vain;
  co_return {};
}

Task<std::monostate> BadAds::update(Session session, AdSource source) {
  const auto half = session.with_time_share(2);
  for (auto& each : known_) {
    if (!each.can_recheck) continue;
    std::vector<AdId> still_bad;
    const auto read = co_await source.query(
        half.with_time_share(4),
        fmt::format("{} && !{}", constraint_for(each, source), all_simple(each.attributes)),
        source.columns_for_id(), [&](const Row& row) { still_bad.push_back(source.id_of(row)); });
    std::sort(still_bad.begin(), still_bad.end());
    if (read) each.ids = std::move(still_bad);
    // Thousands of huge values keep the daemon busy.
    each.can_recheck = read || read.error().kind != Failure::Kind::timeout;
  }
  std::erase_if(known_, [](const Known& each) { return each.ids.empty(); });
  if (suspicion_ >= worth_a_survey) co_await search(half, source);
  co_return {};
}

Task<SourceResult<>> BadAds::read(AdSource source, List list, RowHandler on_row) {
  for (auto& each : known_) {
    auto left_out = each.attributes;
    for (const auto& name : source.columns_for_id()) left_out.erase(name);
    auto readable = FewerColumns::without(source.columns, left_out, unreadable_cell);
    bool any_left = false;
    const auto listed = co_await list(constraint_for(each, source), readable.columns(), [&](const Row& row) {
      any_left = true;
      on_row(readable.widen(row));
    });
    known_failed_ = !listed;
    if (!listed) co_return listed;
    // The rest of this read must leave out the same ads, so those that have gone wait for the next recheck.
    each.can_recheck |= !any_left;
  }
  co_return {};
}

}  // namespace glidepath::condor
