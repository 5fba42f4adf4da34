#include "monitor/metrics.hpp"

#include <fmt/format.h>

#include <ctime>
#include <initializer_list>
#include <iterator>
#include <map>
#include <set>

#include "service/json.hpp"
#include "version.hpp"

namespace glidepath::monitor {
namespace {

/// Labels as they stand between the braces.
class Labels {
 public:
  /// `value` must be UTF-8, as all text from JSON is.
  [[nodiscard]] Labels with(std::string_view name, std::string_view value) const {
    Labels more = *this;
    more.text_.append(text_.empty() ? "" : ",").append(name).append("=\"");
    for (const char c : value) {
      if (c == '"' || c == '\\' || c == '\n') more.text_ += '\\';
      more.text_ += c == '\n' ? 'n' : c;
    }
    more.text_ += '"';
    return more;
  }

  /// Takes the field of the same name.
  [[nodiscard]] Labels from(const Json& object, std::initializer_list<const char*> names) const {
    Labels more = *this;
    for (const auto* name : names) more = more.with(name, object.at(name).get_ref<const std::string&>());
    return more;
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

const std::string& text_of(const Json& json) { return json.get_ref<const std::string&>(); }

Json unix_time_of(const Json& time) {
  std::tm parts{};
  if (time.is_null() || ::strptime(text_of(time).c_str(), "%FT%TZ", &parts) == nullptr) return nullptr;
  return ::timegm(&parts);
}

/// Gathers samples in any order, and writes each metric's together, as the format demands.
class Exposition {
 public:
  /// `name` and `help` must be literals. A value that is null adds nothing.
  void add(std::string_view name, std::string_view help, const Labels& labels, const Json& value) {
    if (value.is_null()) return;
    auto& text = metrics_[name];
    const auto out = std::back_inserter(text);
    if (text.empty()) {
      fmt::format_to(out, "# HELP glidepath_{0} {1}\n# TYPE glidepath_{0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
    }
    text.append("glidepath_").append(name);
    if (!labels.text().empty()) text.append("{").append(labels.text()).append("}");
    text.append(" ")
        .append(value.is_number_float() ? fmt::to_string(value.get<double>())
                : value.is_boolean()    ? fmt::to_string(value.get<bool>() ? 1 : 0)
                                        : fmt::to_string(value.get<std::int64_t>()))
        .append("\n");
  }

  /// Prometheus takes no series twice, and text that is not UTF-8 can make two names alike.
  bool is_first(std::string_view subject, const Labels& labels) {
    return seen_.emplace(subject, labels.text()).second;
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, text] : metrics_) all += text;
    return all;
  }

 private:
  std::map<std::string_view, std::string> metrics_;
  std::set<std::pair<std::string_view, std::string>> seen_;
};

void add_process(Exposition& out, bool alive) {
  out.add("build_info", "The version that runs.", Labels().with("version", GLIDEPATH_VERSION), 1);
  out.add("alive", "Whether the supervisor answers and ends its cycles.", {}, alive);
}

void add_service(Exposition& out, const Json& status) {
  out.add("info", "The frontend's name and role.", Labels().from(status, {"name", "role"}), 1);
  out.add("cycles_total", "Cycles since the start.", {}, status.at("cycle"));
  out.add("interval_seconds", "The configured time between cycles.", {}, status.at("interval_seconds"));
  for (const auto& [phase, seconds] : status.at("phase_seconds").items())
    out.add("cycle_phase_seconds", "How long each phase last took.", Labels().with("phase", phase), seconds);
  out.add("warnings", "Warnings in the status.", {}, status.at("warning_count"));

  out.add("gate_open", "Whether removal is allowed.", {}, status.at("gate").at("open"));
  for (const auto& reason : status.at("gate").at("reasons")) {
    const auto labels = Labels().from(reason, {"rule", "reason", "source"});
    if (out.is_first("reason", labels)) out.add("gate_reason", "Why all removal is blocked.", labels, 1);
  }
}

void add_source(Exposition& out, const Json& source) {
  const auto labels = Labels().from(source, {"kind"}).with("source", text_of(source.at("name")));
  if (!out.is_first("source", labels)) return;
  if (const auto& state = text_of(source.at("state")); state != "waiting")
    out.add("source_up", "Whether the latest answer was proven.", labels, state == "ok");
  if (const auto& failure = source.at("failure"); !failure.is_null())
    out.add("source_failure", "How a source is failing.", labels.with("failure", text_of(failure.at("kind"))),
            1);
  out.add("source_ignored", "Whether an operator has set the source aside.", labels, source.at("ignored"));
  out.add("source_answer_seconds", "How long the latest read took.", labels, source.at("answer_seconds"));
}

void add_credential(Exposition& out, const Json& credential) {
  const auto labels = Labels().from(credential, {"kind"}).with("credential", text_of(credential.at("name")));
  if (!out.is_first("credential", labels)) return;
  out.add("credential_usable", "Whether the credential can be read and is valid.", labels,
          credential.at("problem").is_null());
  out.add("credential_issue_timestamp_seconds", "When the credential was issued.", labels,
          unix_time_of(credential.at("issued")));
  out.add("credential_expiry_timestamp_seconds", "When the credential expires.", labels,
          unix_time_of(credential.at("expires")));
}

void add_entry(Exposition& out, const Labels& of_group, const Json& entry) {
  const auto labels = of_group.from(entry, {"factory", "entry"});
  if (!out.is_first("entry", labels)) return;
  out.add("entry_idle_jobs", "Idle jobs that match the entry.", labels, entry.at("idle_jobs"));
  out.add("entry_running_jobs", "Jobs running at the entry.", labels, entry.at("running_jobs"));
  out.add("entry_slots", "The group's slots at the entry.", labels, entry.at("slots"));
  if (const auto& pilots = entry.at("pilots"); !pilots.is_null()) {
    out.add("entry_idle_pilots", "Queued pilots, by the Factory's count.", labels, pilots.at("idle"));
    out.add("entry_running_pilots", "Running pilots, by the Factory's count.", labels, pilots.at("running"));
  }

  const auto& request = entry.at("request");
  const auto sent = [&](const char* field) {
    return entry.at("not_sent").is_null() ? request.at(field) : Json(0);
  };
  out.add("entry_requested_idle_pilots", "Pilots to keep queued.", labels, sent("idle"));
  out.add("entry_requested_max_pilots", "Pilots to allow in all.", labels, sent("max"));
  if (const auto& level = text_of(entry.at("proposed")); level != "NO")
    out.add("entry_removal_proposed", "A removal that the planner wants.", labels.with("level", level), 1);
  if (const auto& level = text_of(request.at("removal")); level != "NO")
    out.add("entry_removal_permitted", "A removal that the gate allows.", labels.with("level", level), 1);
}

void add_group(Exposition& out, const Json& group) {
  const auto labels = Labels().with("group", text_of(group.at("name")));
  for (const auto* view : {"full", "partial", "blind"}) {
    out.add("group_view", "How much of its pool the group sees.", labels.with("view", view),
            text_of(group.at("view")) == view);
  }
  out.add("group_idle_jobs", "Idle jobs.", labels, group.at("idle_jobs"));
  out.add("group_unmatched_jobs", "Idle jobs that match no entry.", labels, group.at("unmatched_jobs"));
  out.add("group_running_jobs", "Running jobs.", labels, group.at("running_jobs"));
  out.add("group_slots", "Slots of the group's pilots.", labels, group.at("slots"));
  out.add("group_requested_idle_pilots", "Pilots to keep queued.", labels, group.at("request").at("idle"));
  out.add("group_requested_max_pilots", "Pilots to allow in all.", labels, group.at("request").at("max"));
  out.add("group_entries", "Entries that the group selects.", labels, group.at("entry_count"));
  out.add("group_entries_not_sent", "Entries that get no request.", labels, group.at("not_sent_count"));

  const auto& removals = group.at("removals");
  out.add("group_removals_proposed", "Entries where the planner wants a removal.", labels,
          removals.at("proposed"));
  out.add("group_removals_permitted", "Entries where the gate allows one.", labels, removals.at("permitted"));
  for (const auto& held : removals.at("held")) {
    out.add("group_removals_held", "Removals that a rule blocks or lowers.",
            labels.from(held, {"rule", "reason"}), held.at("count"));
  }
  if (!group.contains("entries")) return;
  for (const auto& entry : group.at("entries")) add_entry(out, labels, entry);
}

}  // namespace

std::string metrics_of(std::string_view status) {
  const auto json = Json::parse(status);
  Exposition out;
  add_process(out, /*alive=*/true);
  add_service(out, json);
  for (const auto& source : json.at("sources")) add_source(out, source);
  for (const auto& credential : json.at("credentials")) add_credential(out, credential);
  for (const auto& group : json.at("groups")) add_group(out, group);
  return out.text();
}

std::string bare_metrics(bool alive) {
  Exposition out;
  add_process(out, alive);
  return out.text();
}

}  // namespace glidepath::monitor
