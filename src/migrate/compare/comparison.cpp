#include "migrate/compare/comparison.hpp"

#include <algorithm>

#include "migrate/compare/causes.hpp"
#include "publish/credentials/credential_set.hpp"
#include "publish/request_split.hpp"
#include "publish/statistics.hpp"

namespace glidepath::compare {
namespace {

constexpr auto unexplained_name = "unexplained";

/// The ads of one cycle arrive together. One that is this much older than its group's newest was not renewed.
constexpr Seconds one_batch{20};

/// What the encoder would send, summed.
Request request_of(const EntryPlan& plan, const config::Group& group,
                   const std::vector<credentials::RequestCredential>& fitting) {
  Request request;
  std::vector<std::string> ids;
  std::vector<publish::Sharer> sharers;
  for (const auto& credential : fitting) {
    request.credentials.insert(credential.prefix);
    ids.push_back(credential.id());
    sharers.push_back({.takes_share = credential.takes_share});
  }
  const auto shares = publish::share_out({.idle = plan.size.idle, .max = plan.size.max}, sharers,
                                         group.credential_policy.sharing);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    request.idle += shares[i].idle;
    request.max += shares[i].max;
    request.count(publish::request_statistics(*plan.counts, ids, i), "");
  }
  return request;
}

/// Makes one comparison: first each side of every line, then why the two differ.
class Round {
 public:
  Round(const cycle::Status& report, const LiveAnswers& live, UnixTime now,
        std::map<GroupEntry, IdleStreaks>& histories)
      : report_(report),
        config_(*report.config),
        live_(live),
        histories_(histories),
        credentials_(config_, now, report.commands, minted_) {
    result_.time = now;
  }

  Comparison run() && {
    note_sources();
    for (const auto& [group, plan, entries] : report_.decisions->groups) {
      groups_[group->name] = {.config = group, .plan = plan.get()};
      for (const auto& entry : entries) add_ours(*group, *plan, entry);
    }
    for (const auto& [collector, answer] : live_) {
      if (answer) add_theirs(collector, *answer);
    }
    for (auto& [place, line] : result_.lines) weigh(place, line);
    for (auto& [place, line] : result_.lines) {
      if (line.agreement && !line.agreement->whole()) explain(place, line);
    }
    return std::move(result_);
  }

 private:
  struct Group {
    const config::Group* config = nullptr;  // Null for one that only the Python Frontend has.
    const GroupPlan* plan = nullptr;
    std::map<EntryId, const EntryPlan*> entries{};
    std::string other_limits{};
    bool rivals_differ = false;
  };

  void note_sources() {
    for (const auto& warning : report_.warnings) result_.warnings.insert(warning.text);
    for (const auto& [source, status] : report_.sources) {
      if (status.failure() != nullptr && !status.ignored)
        result_.failures.push_back({source.label(), *status.failure()});
    }
    for (const auto& [collector, answer] : live_) {
      if (!answer && read_entries_of(collector))
        result_.failures.push_back({"factory " + collector, answer.error()});
    }
  }

  [[nodiscard]] bool read_entries_of(const std::string& collector) const {
    return report_.sources.at({SourceId::Kind::factory, collector}).proof() != nullptr;
  }

  [[nodiscard]] const LiveGroup* live_group(const GroupEntry& place) const {
    const auto& groups = live_.at(place.second.collector).value().groups;
    const auto found = groups.find(place.first);
    return found == groups.end() ? nullptr : &found->second;
  }

  [[nodiscard]] const LiveRequest* live_request(const GroupEntry& place) const {
    const auto* group = live_group(place);
    return group != nullptr && group->requests.contains(place.second.name)
               ? &group->requests.at(place.second.name)
               : nullptr;
  }

  /// A group with no request at all shows no sign of its release, and then the configuration tells.
  [[nodiscard]] bool is_3_11(const LiveGroup& group) const {
    return group.is_3_11 ||
           (group.requests.empty() && config_.credential_ids == config::CredentialIds::v3_11);
  }

  void add_ours(const config::Group& group, const GroupPlan& group_plan, const EntryDecision& decision) {
    const auto& plan = *decision.plan;
    const GroupEntry place{group.name, plan.entry->id};
    groups_[group.name].entries[place.second] = &plan;
    auto& line = result_.lines[place];
    if (!plan.counts) return;

    auto& history = histories_[place];
    history = demand::after_cycle(history, plan.counts->jobs.idle.jobs(), plan.counts->slots,
                                  group_plan.visibility == Visibility::full);
    const auto fitting = decision.not_sent ? std::unexpected(*decision.not_sent)
                                           : credentials_.credentials_for(group, *plan.entry);
    if (!fitting) {
      skipped_[place] = fitting.error();
      return;
    }
    const auto removal = removal_after(history, report_, group, plan);
    line.glidepath = request_of(plan, group, *fitting);
    line.glidepath->removal = removal.level;
    line.glidepath->margin = removal.margin;
  }

  void add_theirs(const std::string& collector, const Live& live) {
    for (const auto& warning : live.warnings)
      result_.warnings.insert(fmt::format("factory {}: {}", collector, warning));
    for (const auto& [name, theirs] : live.groups) {
      result_.found_python = true;
      for (const auto& [entry, each] : theirs.requests) {
        auto& line = result_.lines[{name, {collector, entry}}];
        if (each.readable) line.python = each.request;
        line.age = age_of(each.heard);
      }
      auto& group = groups_[name];
      if (group.config == nullptr) continue;
      if (auto limits = differing_limits(theirs.limits, config_, *group.config); !limits.empty()) {
        result_.warnings.insert(fmt::format("group {}: the limits differ: {}", name, limits));
        group.other_limits = std::move(limits);
      }
    }
  }

  [[nodiscard]] std::optional<Seconds> age_of(std::optional<UnixTime> heard) const {
    return heard.transform(
        [&](UnixTime time) { return Seconds{result_.time - std::clamp<UnixTime>(time, 0, result_.time)}; });
  }

  /// Why one side or the other is not known, if it is not.
  [[nodiscard]] std::optional<std::string> gap_at(const GroupEntry& place) const {
    const auto& collector = place.second.collector;
    if (!live_.at(collector) || !read_entries_of(collector)) return "the Factory collector did not answer";
    if (const auto* plan = groups_.at(place.first).plan;
        plan != nullptr && plan->visibility == Visibility::blind)
      return "the group is blind";
    if (const auto* theirs = live_request(place); theirs != nullptr && !theirs->readable)
      return "the Python Frontend's request holds no readable numbers";
    return std::nullopt;
  }

  void weigh(const GroupEntry& place, Line& line) {
    auto& group = groups_.at(place.first);
    if (const auto gap = gap_at(place)) {
      line.causes.push_back({"unknown", *gap, "mend that source"});
      group.rivals_differ = true;
      return;
    }
    // 3.11 sends no request where it wants no pilot and has none.
    if (const auto* theirs = live_group(place);
        theirs != nullptr && is_3_11(*theirs) && !line.python && line.glidepath) {
      line.python.emplace();
      line.age = age_of(theirs->heard);
    }
    if (line.python && line.glidepath) {
      line.agreement = {
          .numbers = line.python->has_numbers_of(*line.glidepath),
          .removal = line.python->has_removal_of(*line.glidepath),
          .credential_ids = std::ranges::includes(line.glidepath->credentials, line.python->credentials)};
      group.rivals_differ |= !differing_counts(*line.python, *line.glidepath).empty();
    } else {
      const auto lone = line.python.or_else([&] { return line.glidepath; });
      line.agreement = {.numbers = !lone, .removal = !lone || lone->removal == Removal::no};
      group.rivals_differ |= lone.has_value();
    }
  }

  [[nodiscard]] Cause why_not_ours(const GroupEntry& place) const {
    if (groups_.at(place.first).config == nullptr)
      return {"no_such_group", "the configuration has no such group enabled",
              "add it, or its pilots will be left to themselves"};
    if (const auto omission = skipped_.find(place); omission != skipped_.end())
      return {"not_sent", omission->second, "`glidepath check` tries each credential"};
    return {"not_selected", "Glidepath does not select this entry, or the Factory no longer offers it",
            "check the group's `entries` and `factories`"};
  }

  [[nodiscard]] Cause why_not_theirs(const GroupEntry& place, const Line& line) const {
    const auto* theirs = live_group(place);
    if (theirs == nullptr) {
      return {"no_python_group",
              "this Factory collector holds nothing from the Python Frontend for this group",
              "see whether it is running, with the same name, group and Factory"};
    }
    if (line.agreement->numbers) {
      return {"no_request_no_removal", "3.11 sends no request where it wants no pilot and has no slot",
              "Glidepath can remove the queued pilots that it leaves there"};
    }
    return {
        "not_requested", "it makes no request of this entry",
        is_3_11(*theirs)
            ? "3.11 sends none where it wants no pilot; if this lasts, check its downtime, Factory query, "
              "match and credentials"
            : "check its Factory query and its credentials"};
  }

  void explain(const GroupEntry& place, Line& line) const {
    const auto* theirs = live_request(place);
    if (theirs == nullptr) return line.causes.push_back(why_not_theirs(place, line));
    if (theirs->heard && *theirs->heard < *live_group(place)->heard - one_batch.count()) {
      return line.causes.push_back(
          {"left_over", fmt::format("it last sent this request {} ago", format_duration(*line.age)),
           "the Factory obeys it until it expires, or until Glidepath starts and withdraws it"});
    }
    if (!line.glidepath) return line.causes.push_back(why_not_ours(place));

    const auto& group = groups_.at(place.first);
    const Case at{config_,      *group.config,   *group.plan,        *group.entries.at(place.second),
                  *line.python, *line.glidepath, group.other_limits, group.rivals_differ};
    const auto add = [&](std::vector<Cause> found, std::string_view what) {
      if (found.empty()) {
        found.push_back({unexplained_name, fmt::format("no known reason for the other {}", what),
                         "compare the two configurations, and do not switch until you know why"});
      }
      for (auto& cause : found) {
        if (std::ranges::none_of(line.causes,
                                 [&](const Cause& known) { return known.detail == cause.detail; }))
          line.causes.push_back(std::move(cause));
      }
    };
    if (!line.agreement->credential_ids)
      line.causes.push_back(
          cause_of_other_ids(at.python, at.glidepath, is_3_11(*live_group(place)), config_.credential_ids));
    if (!line.agreement->numbers) add(causes_of_numbers(at), "numbers");
    if (!line.agreement->removal) add(causes_of_removal(at, histories_.at(place), report_), "removal");
  }

  const cycle::Status& report_;
  const config::Config& config_;
  const LiveAnswers& live_;
  std::map<GroupEntry, IdleStreaks>& histories_;
  credentials::TokenCache minted_;
  credentials::CredentialSet credentials_;
  std::map<std::string, Group> groups_;
  std::map<GroupEntry, std::string> skipped_;
  Comparison result_;
};

}  // namespace

bool Line::unexplained() const { return std::ranges::contains(causes, unexplained_name, &Cause::name); }

Comparison Comparer::compare(const cycle::Status& report, const LiveAnswers& live, UnixTime now) {
  return Round(report, live, now, histories_).run();
}

}  // namespace glidepath::compare
