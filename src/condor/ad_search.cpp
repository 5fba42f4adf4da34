#include "condor/ad_search.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace glidepath::condor {
namespace {

/// A tool that needs longer for so few ads counts as stalled.
constexpr Duration longest_trial = Seconds{3};
constexpr std::size_t most_in_a_range = 10000;
constexpr std::size_t most_in_a_sample = 200;

/// A trial that stalls takes as long as dozens that pass, so what failed is cut into eight parts at once.
constexpr int halvings_in_a_step = 3;
constexpr std::size_t parts_in_a_step = 1U << halvings_in_a_step;

/// Reads of a few ads, to see whether the tool survives them.
class Trials {
 public:
  Trials(const Session& session, const AdSource& source, const std::string& among)
      : session_(session),
        source_(source),
        among_(among),
        limit_(std::min(longest_trial, session.time_left() / 4)) {}

  /// Whether a further trial could tell anything. One that is cut short would blame a sound ad.
  [[nodiscard]] bool have_time() const { return !inconclusive_ && session_.time_left() > limit_; }

  /// A trial failed through no fault of its ads, so it and all later ones prove nothing.
  [[nodiscard]] bool inconclusive() const { return inconclusive_; }

  Task<bool> pass(std::string which, std::vector<std::string> columns) {
    const auto constraint = fmt::format("({}) && ({})", which, among_);
    while (have_time()) {
      bool readable = true;
      const auto read = co_await source_.query(
          session_.within(limit_), constraint, columns,
          [&](const Row& row) { readable &= !std::ranges::contains(row.cells(), unreadable_cell); });
      if (read) co_return readable;

      // The ads are to blame only if their ids alone can be read, and in far less time.
      const auto began = session_.now().instant;
      if (!co_await source_.query(session_, constraint, source_.columns_for_id(), [](const Row&) {})) break;
      const auto fair_limit = 3 * (session_.now().instant - began);
      if (read.error().kind != Failure::Kind::timeout || fair_limit <= limit_) co_return false;
      limit_ = fair_limit;
    }
    inconclusive_ = true;
    co_return false;
  }

  /// The attributes to leave out so that these ads can be read. With too little time, some sound ones are
  /// among them.
  Task<AttributeNames> blame(std::string which) {
    AttributeNames guilty;
    for (std::vector left{source_.other_columns()}; !left.empty();) {
      const auto some = left.back();
      left.pop_back();
      auto columns = source_.columns_for_id();
      columns.insert(columns.end(), some.begin(), some.end());
      if (some.size() < source_.other_columns().size() && co_await pass(which, std::move(columns))) continue;
      if (some.size() == 1 || !have_time()) {
        guilty.insert(some.begin(), some.end());
      } else {
        const auto part = (some.size() + parts_in_a_step - 1) / parts_in_a_step;
        for (std::size_t at = 0; at < some.size(); at += part)
          left.push_back(some.subspan(at, std::min(part, some.size() - at)));
      }
    }
    co_return guilty;
  }

  /// A cluster's jobs share their attributes, so three of them speak for thousands.
  Task<bool> all_fail(std::span<const AdId> ids) {
    if (source_.kind != AdSource::Kind::jobs || ids.front().cluster != ids.back().cluster || ids.size() < 8)
      co_return ids.size() == 1;
    for (const auto at : {std::size_t{0}, ids.size() / 2, ids.size() - 1}) {
      if (co_await pass(source_.any_of(ids.subspan(at, 1)), source_.columns)) co_return false;
    }
    co_return true;
  }

 private:
  const Session& session_;
  const AdSource& source_;
  const std::string& among_;
  Duration limit_;
  bool inconclusive_ = false;
};

/// After the id: each attribute's length as written, the ad's length, and its text with long strings cut
/// short. That is empty for an ad of constants alone. Naming an attribute makes the daemon send it, along
/// with all that it reads.
std::vector<std::string> survey_columns(const AdSource& source) {
  constexpr std::string_view character = R"((?:[^\x22\x5c]|\x5c.))";
  auto columns = source.columns_for_id();
  columns.push_back(
      fmt::format(R"(join(",", size(unparse({}))))", fmt::join(source.other_columns(), ")), size(unparse(")));
  columns.emplace_back("size(string(self))");
  columns.push_back(fmt::format(
      R"x(ifThenElse(size(string(self)) > {1} || )x"
      R"x(regexp("^\[(?:\s*\w+ = (?:\x22{0}*+\x22|-?\d[-+.\dE]*+|true|false|undefined);?)*+\s*\]$", string(self)), )x"
      R"x("", replaceall("(\x22{0}{{0,32}}+){0}*+(\x22)", string(self), "\1\2")))x",
      character, longest_value));
  return columns;
}

/// Sorts the ads that look unsafe into sets whose unsafe attributes are probably the same expressions.
class Suspects {
 public:
  explicit Suspects(const AdSource& source)
      : source_(source), names_(source.other_columns().begin(), source.other_columns().end()) {}

  void add(const Row& row) {
    enum Column : std::uint8_t { lengths = AdSource::id_columns, whole_length, shortened };
    const auto whole = static_cast<std::size_t>(quantity(row[whole_length]).value_or(0));
    if (whole > longest_value) return sets[{}].ids.push_back(source_.id_of(row));
    const auto text = row.text(shortened);
    if (text.empty()) return;
    auto unsafe = unsafe_attributes(text, names_, whole - std::min(whole, text.size()));
    if (unsafe.empty()) return;
    std::string key = "unsafe";
    const auto written = row.text(lengths);
    for (const auto& [name, length] : std::views::zip(source_.other_columns(), split(written, ","))) {
      if (unsafe.contains(name)) key += fmt::format(" {}={}", name, length);
    }
    sets[key].attributes = std::move(unsafe);
    sets[key].ids.push_back(source_.id_of(row));
  }

  std::map<std::string, Culprits>
      sets;  // The one with no attributes holds the ads that are too long to print.

 private:
  const AdSource& source_;
  AttributeNames names_;
};

}  // namespace

Task<SourceResult<std::vector<Culprits>>> find_culprits(Session session, AdSource source, std::string among) {
  Trials trials(session, source, among);
  Suspects suspects(source);
  const auto read = co_await source.query(session.with_time_share(2), among, survey_columns(source),
                                          [&](const Row& row) { suspects.add(row); });
  if (!read) co_return std::unexpected(read.error());

  // Most expressions that look unsafe are harmless. But if some were not, neither are those that there is
  // no time to try.
  std::vector<Culprits> found;
  for (auto& [attributes, ids] : suspects.sets | std::views::values) {
    std::sort(ids.begin(), ids.end());
    const auto sample = source.any_of(std::span(ids).first(std::min(ids.size(), most_in_a_sample)));
    if (co_await trials.pass(sample, source.columns) || (trials.inconclusive() && found.empty())) continue;
    if (attributes.empty()) attributes = co_await trials.blame(sample);
    if (!attributes.empty()) found.push_back({std::move(attributes), std::move(ids)});
  }
  co_return found;
}

Task<std::vector<Culprits>> Bisection::run(Session session, AdSource source, std::string among) {
  Trials trials(session, source, among);
  std::vector<Culprits> found;
  advanced_ = false;
  if (!is_under_way()) {
    ids_.clear();
    const auto listed = co_await source.query(session, among, source.columns_for_id(),
                                              [&](const Row& row) { ids_.push_back(source.id_of(row)); });
    std::sort(ids_.begin(), ids_.end());
    for (std::size_t begin = 0; listed && begin < ids_.size(); begin += most_in_a_range)
      ranges_.push_back({begin, std::min(begin + most_in_a_range, ids_.size())});
  }
  while (is_under_way() && trials.have_time()) {
    const auto range = ranges_.back();
    const auto ids = std::span(ids_).subspan(range.begin, range.end - range.begin);
    const bool sound = co_await trials.pass(source.between(ids.front(), ids.back()), source.columns);
    const bool guilty = !sound && co_await trials.all_fail(ids);
    if (trials.inconclusive()) break;
    ranges_.pop_back();
    advanced_ = true;
    if (guilty) {
      auto attributes = co_await trials.blame(source.any_of(ids.first(1)));
      if (!attributes.empty()) found.push_back({std::move(attributes), {ids.begin(), ids.end()}});
    } else if (!sound) {
      split(range, halvings_in_a_step);
    }
  }
  if (!is_under_way()) ids_ = std::vector<AdId>{};
  co_return found;
}

// Between two clusters if it can, since a bad job is seldom alone in its own.
void Bisection::split(Range range, int halvings) {
  const auto ids = std::span(ids_).subspan(range.begin, range.end - range.begin);
  if (halvings == 0 || ids.size() == 1) return ranges_.push_back(range);
  auto half = ids.size() / 2;
  const auto cluster = std::ranges::equal_range(ids, ids[half].cluster, {}, &AdId::cluster);
  if (cluster.size() < ids.size())
    half = static_cast<std::size_t>((cluster.begin() != ids.begin() ? cluster.begin() : cluster.end()) -
                                    ids.begin());
  split({range.begin, range.begin + half}, halvings - 1);
  split({range.begin + half, range.end}, halvings - 1);
}

}  // namespace glidepath::condor
