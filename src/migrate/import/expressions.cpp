// `jobs`, `entries`, `match` and `start`.

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <functional>

#include "base/classad/expression.hpp"
#include "migrate/import/frontend.hpp"
#include "migrate/import/layout.hpp"
#include "migrate/import/python/plain.hpp"

namespace glidepath::importer {
namespace {

using python::Accept;

constexpr std::string_view default_jobs =
    "(JobUniverse==5)&&(GLIDEIN_Is_Monitor =!= TRUE)&&(JOB_Is_Monitor =!= TRUE)";

/// What upstream asks of every schedd, whatever the file says.
constexpr std::array always_fetched{
    "RequestCpus", "JobStatus", "EnteredCurrentStatus",   "ServerTime",        "RemoteHost",
    "ClusterId",   "ProcId",    "x509UserProxyFirstFQAN", "x509UserProxyFQAN", "x509userproxy"};

std::string unless_true(std::string expression) {
  return equal_ignoring_case(expression, "true") ? "" : expression;
}

class Expressions {
 public:
  explicit Expressions(Frontend& frontend) : frontend_(frontend), notes_(frontend.notes) {}

  void run() {
    for (auto* level : frontend_.levels()) {
      if (const auto policy = level->xml["match"].get("policy_file"); !policy.value.empty()) {
        notes_.unresolved(
            policy.line,
            "policy_file {} is a Python module: add its conditions to match, jobs and entries {}",
            policy.value, where(*level));
      }
      level->keys.remark(level->xml["match"].take_comments());
    }
    write("jobs", [&](Level& level, Level& scope) { return jobs(level, scope); });
    write("entries", [&](Level& level, Level& scope) { return entries(level, scope); });
    write_match();
    write("start", [&](Level& level, Level& scope) { return start(level, scope); });
    for (auto* level : frontend_.levels()) level->keys.remark(level->xml["match"].take_all_comments());
  }

 private:
  /// The expression that `level` states, as it reads with the attrs of the group `scope`.
  using Render = std::function<std::string(Level& level, Level& scope)>;

  static std::string where(const Level& level) {
    return level.is_group() ? "in group " + level.name : "at the top level";
  }

  /// The expression of each level. The top level's stays there if it reads the same for every group, and
  /// else moves into each.
  std::map<Level*, std::string> place(const std::string& key, const Render& render) {
    std::vector<std::string> inherited;
    inherited.reserve(frontend_.groups.size());
    for (auto& group : frontend_.groups) inherited.push_back(render(frontend_.top, group));
    const bool is_shared = std::ranges::adjacent_find(inherited, std::not_equal_to{}) == inherited.end();
    std::map<Level*, std::string> placed{{&frontend_.top, is_shared ? inherited.front() : ""}};
    if (!is_shared)
      notes_.note(frontend_.top.xml["match"].line,
                  "`{}` depends on each group's attrs, so it moves into the groups", key);
    for (std::size_t i = 0; auto& group : frontend_.groups)
      placed[&group] = both(is_shared ? "" : inherited[i++], render(group, group));
    return placed;
  }

  void write(const std::string& key, const Render& render) {
    for (const auto& [level, expression] : place(key, render)) {
      Comments comments;
      if (key != "start")
        comments = level->xml["match"][key == "jobs" ? "job" : "factory"].take_all_comments();
      level->keys.add(key, laid_out(expression, false), comments).spaced = !level->is_group();
    }
  }

  void write_match() {
    const auto exact = place("match", [&](Level& level, Level& scope) { return match(level, scope); });
    std::map<Level*, std::set<std::string>> differences;
    const auto plain = place("match", [&](Level& level, Level& scope) {
      const auto [python, accept, attrs] = python_of(level, scope);
      const auto& form = plain_form(python, accept, attrs);
      if (!form) return match(level, scope);
      auto* const holder = exact.at(&level).empty() ? &scope : &level;
      differences[holder].insert(form->differences.begin(), form->differences.end());
      return form->text;
    });
    for (auto* level : frontend_.levels()) {
      const auto setting = level->xml["match"].get("match_expr");
      Comments comments;
      if (const auto python = unless_true(tidied(setting.value)); !python.empty())
        comments.push_back(wrapped("In Python: " + python));
      if (differences.contains(level))
        comments.push_back(about_plain_form(plain.at(level), differences[level], setting.line));
      const auto& expression = (frontend_.plain ? plain : exact).at(level);
      level->keys.add("match", laid_out(expression, true), comments).spaced = !level->is_group();
    }
  }

  std::string about_plain_form(const std::string& plain, const std::set<std::string>& differences, int line) {
    std::string comment = "Below is its plain form, which differs from the Python in these cases:\n";
    if (!frontend_.plain) {
      notes_.note(line, "`match` is exact, and a comment gives a shorter form; --plain writes that one");
      comment = "Below is its exact translation. `import --plain` would write:\n";
      const auto lines = laid_out(plain, false).value;
      for (const auto each : split(lines, "\n")) comment += fmt::format("    {}\n", each);
      comment += "That differs from the Python in these cases:\n";
    }
    for (const auto& each : differences)
      comment += fmt::format("- {}\n", boost::replace_all_copy(wrapped(each), "\n", "\n  "));
    return comment;
  }

  /// One that does not parse is kept as it is, to be mended in place.
  std::string constraint(const Setting& setting, const std::string& text, std::string_view key,
                         const Level& level) {
    auto expression = tidied(text);
    auto fault = imbalance(expression);
    if (fault.empty() && key == "start") {
      // A pilot expands macros first, and may have functions that we lack.
      if (!expression.contains("$(") && !parse_ad(fmt::format("[start = ({})]", expression)))
        fault = "is not a valid ClassAd expression";
    } else if (const auto parsed = Expression::parse(expression); fault.empty() && !parsed) {
      fault = fmt::format("is refused ({:.100})", parsed.error());
    }
    if (!fault.empty())
      notes_.unresolved(setting.line, "{} {}; mend `{}` {}", setting.name, fault, key, where(level));
    return unless_true(std::move(expression));
  }

  std::string jobs(Level& level, const Level& scope) {
    const auto query = level.xml["match"]["job"].get("query_expr", level.is_group() ? "True" : default_jobs);
    return constraint(query, expanded(frontend_, query, scope), "jobs", level);
  }

  std::string entries(Level& level, const Level& scope) {
    const auto query = level.xml["match"]["factory"].get("query_expr", "True");
    const auto text =
        frontend_.expands ? expanded(frontend_, query, scope) : with_literals(frontend_, query, scope);
    const auto own = constraint(query, text, "entries", level);
    return level.is_group() ? both(own, container_clause(level)) : own;
  }

  /// What upstream adds by itself for GLIDEIN_Singularity_Use.
  std::string container_clause(const Level& group) {
    auto* attr = group.attr("GLIDEIN_Singularity_Use");
    if (attr == nullptr) attr = frontend_.top.attr("GLIDEIN_Singularity_Use");
    const auto use = attr != nullptr ? attr->get("value").value : "";
    if (use != "REQUIRED" && use != "NEVER") return "";
    notes_.note(attr->line,
                "GLIDEIN_Singularity_Use={} made GlideinWMS skip some entries; `entries` now says which",
                use);
    return use == "NEVER"
               ? R"(substr(GLIDEIN_SINGULARITY_REQUIRE, 0, 8) =!= "REQUIRED")"
               : R"(!isUndefined(GLIDEIN_SINGULARITY_REQUIRE) && GLIDEIN_SINGULARITY_REQUIRE =!= "NEVER")";
  }

  std::string start(Level& level, const Level& scope) {
    std::vector settings{level.xml["match"].get("start_expr", "True")};
    for (const auto* name : {"GLIDECLIENT_Start", "GLIDECLIENT_Group_Start"}) {
      if (auto* attr = level.attr(name)) settings.push_back(attr->get("value", "True"));
    }
    std::string all;
    for (const auto& setting : settings) {
      const auto text = as_pilot_read_it(frontend_, setting.line, expanded(frontend_, setting, scope));
      all = both(all, constraint(setting, text, "start", level));
    }
    return all;
  }

  python::AttrDict attr_dict(const Level& scope, int line) {
    auto attrs = scope.attr_dict;
    for (auto& [name, value] : attrs) {
      if (value.string())
        value = expanded(frontend_, {"attr " + name, std::string(*value.string()), line}, scope);
    }
    return attrs;
  }

  static std::string cache_key(const std::string& python, Accept accept, const python::AttrDict& attrs) {
    auto key = fmt::format("{} {}", accept == Accept::only_true, python);
    for (const auto& [name, value] : attrs) key += fmt::format("\n{} {}", name, value.literal());
    return key;
  }

  const Result<std::string>& translated(const std::string& python, Accept accept,
                                        const python::AttrDict& attrs) {
    const auto key = cache_key(python, accept, attrs);
    if (!translations_.contains(key)) translations_.emplace(key, python::translate(python, accept, attrs));
    return translations_.at(key);
  }

  const std::optional<python::PlainForm>& plain_form(const std::string& python, Accept accept,
                                                     const python::AttrDict& attrs) {
    const auto key = cache_key(python, accept, attrs);
    if (!plain_forms_.contains(key)) plain_forms_.emplace(key, python::plain_form(python, accept, attrs));
    return plain_forms_.at(key);
  }

  struct Python {
    std::string source;
    Accept accept;
    python::AttrDict attrs;
  };

  Python python_of(Level& level, const Level& scope) {
    const auto setting = level.xml["match"].get("match_expr", "True");
    const auto source = expanded(frontend_, setting, scope);
    // Upstream ran `(top) and (enough CPUs) and (group) [and (containers)]`, and compared the result with
    // True.
    const bool is_last = level.is_group() && container_clause(level).empty();
    return {source, is_last ? Accept::only_true : Accept::anything_truthy,
            source.contains("attr_dict") ? attr_dict(scope, setting.line) : python::AttrDict{}};
  }

  std::string match(Level& level, Level& scope) {
    const auto setting = level.xml["match"].get("match_expr", "True");
    const auto [python, accept, attrs] = python_of(level, scope);
    const auto& translation = translated(python, accept, attrs);
    const auto parsed = translation.and_then(Expression::parse);
    if (!parsed) {
      notes_.unresolved(setting.line,
                        "match_expr cannot be translated: {}. `match` {} still holds the Python",
                        parsed.error(), where(level));
      return tidied(python);
    }
    if (translation != translated(python, Accept::anything_truthy, attrs)) {
      notes_.warn(setting.line,
                  "a group's match_expr matched only if it gave True or 1, not any other true value, and "
                  "that is kept; "
                  "if you meant otherwise, put bool() around it and import again");
    }
    check_fetched(*parsed, scope, setting.line);
    return unless_true(*translation);
  }

  void check_fetched(const Expression& match, Level& group, int line) {
    for (const auto& name : match.references().job) {
      const auto declares = [&](Level* level) {
        const auto declared = level->xml["match"]["job"]["match_attrs"].all("match_attr");
        return std::ranges::contains(declared, name, [](Element* each) { return each->get("name").value; });
      };
      if (std::ranges::contains(always_fetched, name) || declares(&frontend_.top) || declares(&group))
        continue;
      notes_.warn(
          line,
          "{0} is not among the job's match_attrs, so GlideinWMS did not fetch it and took it for missing; "
          "Glidepath reads job.{0}, and its numbers will differ where jobs set it",
          name);
    }
  }

  Frontend& frontend_;
  Notes& notes_;
  std::map<std::string, Result<std::string>> translations_;
  std::map<std::string, std::optional<python::PlainForm>> plain_forms_;
};

}  // namespace

void import_expressions(Frontend& frontend) { Expressions(frontend).run(); }

}  // namespace glidepath::importer
