#include "cli/plan/diff_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>

#include "cli/plan/changes.hpp"
#include "cli/tables.hpp"

namespace glidepath::cli {
namespace {

using Texts = std::vector<std::string>;

Texts texts_of(auto&& items, const auto& describe) {
  return std::ranges::to<Texts>(items | std::views::transform(describe));
}

Count sum_of(auto&& items, const auto& figure) {
  return std::ranges::fold_left(items | std::views::transform(figure), Count{0}, std::plus{});
}

// ---- One line each

std::string request_text(const std::optional<PlannedRequest>& request) {
  if (!request) return "no request";
  const auto& [idle, max, proposed, down, not_sent] = *request;
  if (not_sent) return "not sent: " + *not_sent;
  return fmt::format("idle {}, max {}{}{}", idle, max,
                     proposed == Removal::no ? "" : fmt::format(", removal {}", proposed),
                     down ? ", down" : "");
}

std::string request_line(const RequestChange& change) {
  return fmt::format("group {} at {}: {} -> {}", change.group, change.entry, request_text(change.running),
                     request_text(change.planned));
}

std::string requests_heading(const std::vector<RequestChange>& changes) {
  const auto more = [&](Count PlannedRequest::* figure) {
    const auto sent = [&](const auto& request) {
      return request && !request->not_sent ? (*request).*figure : 0;
    };
    return sum_of(changes,
                  [&](const RequestChange& each) { return sent(each.planned) - sent(each.running); });
  };
  return fmt::format("{} would change, in all by {:+} idle and {:+} max",
                     counted(std::ssize(changes), "request"), more(&PlannedRequest::idle),
                     more(&PlannedRequest::max));
}

std::string_view effect_text(JobChange::Effect effect) {
  switch (effect) {
    case JobChange::Effect::lose_all_entries: return "no entry left";
    case JobChange::Effect::held_back: return "their pilots held back";
    case JobChange::Effect::gain_entries: return "an entry where they had none";
    case JobChange::Effect::released: return "their pilots no longer held back";
  }
  std::unreachable();
}

std::string owners_text(const std::vector<OwnersJobs>& owners) {
  const auto one = [&](const OwnersJobs& each) {
    const auto name = each.owner.value_or("an unknown owner");
    return owners.size() == 1 ? name : fmt::format("{} ({})", name, each.count);
  };
  return first_few(texts_of(owners, one), 3);
}

/// A line for each reason. A reason quotes the jobs' values, so there can be hundreds, and then the owners of
/// all come first.
Texts jobs_lines(const std::vector<JobChange>& reasons) {
  auto lines = texts_of(reasons, [](const JobChange& each) {
    return fmt::format("{} of {}{} {}", each.count, owners_text(each.owners),
                       JobChange::improves(each.effect) ? "; without the file:" : ":", each.why);
  });
  if (reasons.size() <= 3) return lines;
  JobsByOwner all;
  for (const auto& [owner, count] : reasons | std::views::transform(&JobChange::owners) | std::views::join)
    all[owner] += count;
  lines.insert(lines.begin(), fmt::format("in all, of {}", owners_text(most_jobs_first(all))));
  return lines;
}

std::string setting_line(const SettingChange& setting) {
  const auto& [key, change, running, planned] = setting;
  const auto before = running.value_or("");
  const auto after = planned.value_or("");
  switch (change) {
    case SettingChange::Kind::added: return fmt::format("{}: + {}", key, after);
    case SettingChange::Kind::removed: return fmt::format("{}: - {}", key, before);
    case SettingChange::Kind::reordered: return key + ": another order";
    case SettingChange::Kind::changed:
      if (before == after) return key + ": another value, which is not shown";
      return fmt::format("{}: {} -> {}", key, before, after);
    case SettingChange::Kind::content:
      if (!planned)
        return running ? fmt::format("{}: what pilots get is {}", key, before) : key + ": other content";
      return fmt::format("{}: other content, which the next cycle takes even without a reload{}", key,
                         before == after ? "" : fmt::format(" ({} -> {})", before, after));
  }
  std::unreachable();
}

/// One line for all entries where the same credentials change, since a minted token has an id at each.
Texts id_lines(const std::vector<IdChange>& changes) {
  const auto filed = [](const std::vector<FiledUnder>& ids, bool with_id) {
    const auto one = [&](const FiledUnder& each) {
      return fmt::format("{} ({}{})", each.credential, with_id ? each.id + ", " : "", each.security_class);
    };
    return first_few(texts_of(ids, one), 3);
  };
  const auto text = [&](const IdChange& each, bool with_id) {
    return fmt::format("{} -> {}", filed(each.running, with_id), filed(each.planned, with_id));
  };
  std::map<std::pair<std::string, std::string>, std::vector<IdChange>> alike;
  Texts lines;
  for (const auto& each : changes) alike[{each.group, text(each, false)}].push_back(each);
  for (const auto& each : changes) {
    const auto rows = std::exchange(alike[{each.group, text(each, false)}], {});
    if (rows.empty()) continue;
    const auto pilots = [&](std::optional<Count> IdChange::* figure) {
      const bool exact =
          std::ranges::all_of(rows, [&](const IdChange& row) { return (row.*figure).has_value(); });
      return cli::figure(sum_of(rows, [&](const IdChange& row) { return (row.*figure).value_or(0); }),
                         !exact);
    };
    const bool same_ids =
        std::ranges::all_of(rows, [&](const auto& row) { return text(row, true) == text(each, true); });
    lines.push_back(fmt::format("group {} at {}, with {} queued and {} running pilots: {}", each.group,
                                rows.size() == 1 ? each.entry : counted(std::ssize(rows), "entry", "entries"),
                                pilots(&IdChange::queued_pilots), pilots(&IdChange::running_pilots),
                                text(each, same_ids)));
  }
  return lines;
}

std::string means_text(const MeanRequest& recorded, const MeanRequest& planned) {
  auto text = fmt::format("idle {:.1f} -> {:.1f}, max {:.1f} -> {:.1f}", recorded.idle, planned.idle,
                          recorded.max, planned.max);
  if (recorded.removing == planned.removing) return text;
  return fmt::format("{}, removals {:.3g} -> {:.3g}", text, recorded.removing, planned.removing);
}

std::string gaps_line(const std::vector<Period>& gaps) {
  const auto length = [](const Period& gap) { return gap.until.unix_time - gap.from.unix_time; };
  return fmt::format("No cycle is recorded for {}{} from {} to {}.",
                     format_duration(Seconds{sum_of(gaps, length)}),
                     gaps.size() == 1 ? "," : fmt::format(" in {} periods, the longest", gaps.size()),
                     gaps.front().from, gaps.front().until);
}

// ---- The whole

class DiffPrinter {
 public:
  DiffPrinter(bool all, std::size_t width) : all_(all), width_(width) {}

  Lines print(const Diff& diff) && {
    if (!diff.needs_restart.empty())
      paragraph(fmt::format("A reload would be refused: changing {} needs a restart.",
                            fmt::join(diff.needs_restart, " or ")));
    print_jobs(diff.jobs);
    print_ids(diff.ids);
    section(requests_heading(diff.changes), texts_of(diff.changes, request_line));
    section("New warnings", diff.new_warnings);
    section("Credentials", texts_of(diff.credentials, setting_line));
    section("Attrs, for new pilots", texts_of(diff.attrs, setting_line));
    section("Staged files, for new pilots", texts_of(diff.files, setting_line));
    section("Settings", texts_of(diff.settings, setting_line));
    if (lines_.empty()) paragraph(diff.caveats.empty() ? "Nothing would change." : "No change was found.");
    if (diff.since) print_recorded(*diff.since);
    return std::move(lines_);
  }

 private:
  static constexpr std::size_t most_items = 8;
  static constexpr std::size_t longest_item = 400;

  void paragraph(std::string_view text) {
    if (!lines_.empty()) lines_.emplace_back();
    lines_ += wrap(text, 0, width_);
  }

  void section(const std::string& heading, const Texts& items) {
    if (items.empty()) return;
    paragraph(heading + ':');
    const auto shown =
        all_ || items.size() == most_items + 1 ? items.size() : std::min(items.size(), most_items);
    for (const auto& item : std::span(items).first(shown)) {
      const bool is_cut = !all_ && item.size() > longest_item;
      lines_ += wrap(is_cut ? item.substr(0, longest_item) + "..." : item, 2, width_);
    }
    if (shown < items.size())
      lines_ += wrap(fmt::format("and {} more, which --all shows", items.size() - shown), 2, width_);
  }

  void print_jobs(const std::vector<JobChange>& changes) {
    for (const auto effect : all_values<JobChange::Effect>) {
      const auto reasons = std::ranges::to<std::vector>(
          changes | std::views::filter([&](const JobChange& each) { return each.effect == effect; }));
      section(fmt::format("{} would have {}", counted(sum_of(reasons, &JobChange::count), "waiting job"),
                          effect_text(effect)),
              jobs_lines(reasons));
    }
  }

  void print_ids(const std::vector<IdChange>& changes) {
    section(fmt::format("The credential ids of {} would change", counted(std::ssize(changes), "request")),
            id_lines(changes));
    if (std::ranges::none_of(changes, &IdChange::ends_an_id)) return;
    lines_ += wrap(
        "Pilots keep their earlier id, and it keeps a request for no pilots until they are gone. A new id "
        "gets a "
        "queue of its own, so an entry can have twice as many pilots queued for a while.",
        2, width_);
  }

  void print_recorded(const RecordedCycles& since) {
    paragraph(recorded_summary(since));
    for (const auto& each : since.jobs) {
      section(fmt::format("In {}, jobs would have had {}; the most were {} at {} (record {})",
                          counted(each.cycles, "cycle"), effect_text(each.effect), each.most, each.time,
                          each.record),
              jobs_lines(each.reasons));
    }
    section(fmt::format("{} would have differed. In the mean of a cycle, all requests together have {}",
                        counted(std::ssize(since.requests), "request"),
                        means_text(since.recorded, since.planned)),
            texts_of(since.requests, [](const RecordedRow& row) {
              return fmt::format("group {} at {}, in {}: {}", row.group, row.entry,
                                 counted(row.differing_cycles, "cycle"),
                                 means_text(row.recorded, row.planned));
            }));
    if (since.records == 0) return;
    auto limits = since.gaps.empty() ? Texts{} : Texts{gaps_line(since.gaps)};
    limits += since.cannot_tell;
    limits += texts_of(since.unrecorded, [](const Unrecorded& each) {
      return fmt::format("In {}, {}.", counted(each.cycles, "cycle"), each.what);
    });
    section("What the records cannot tell", limits);
  }

  static std::string recorded_summary(const RecordedCycles& since) {
    if (since.records == 0)
      return fmt::format(
          "No cycle is recorded since {}. The service records them unless records.megabytes is 0.",
          since.from);
    const auto recorded =
        fmt::format("Since {}, {} recorded.", since.from, counted(since.records, "cycle was", "cycles were"));
    if (since.compared == 0) return recorded + " The file could be put to none.";
    return fmt::format("{} The file was put to {}{}, and requests differ from the service's in {}.", recorded,
                       since.compared == since.records ? "all" : std::to_string(since.compared),
                       since.sampled ? ", spread evenly since all would take too long" : "",
                       since.differing == 0 ? "none" : std::to_string(since.differing));
  }

  bool all_;
  std::size_t width_;
  Lines lines_;
};

}  // namespace

Lines diff_text(const Diff& diff, bool all, std::size_t width) { return DiffPrinter(all, width).print(diff); }

}  // namespace glidepath::cli
