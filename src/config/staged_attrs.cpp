#include "config/staged_attrs.hpp"

#include <array>

#include "base/classad/library.hpp"
#include "base/text.hpp"
#include "config/expressions.hpp"
#include "config/stage_names.hpp"

namespace glidepath::config {
namespace {

/// The attrs that we set, and where their values come from.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> our_attrs{{
    {config::stage_names::collector_attr, "pool.collectors, or stage.collectors"},
    {config::stage_names::ccb_attr, "stage.ccbs"},
    {config::stage_names::factory_attr, "each Factory's collector"},
}};

/// Whether a pilot needs the attr before it has fetched any constant.
bool is_needed_early(std::string_view name) {
  return name == "CONDOR_VERSION" || name == "CONDOR_OS" || name == "CONDOR_ARCH" ||
         name == "GLIDEIN_CLEANUP_SCRIPT" || name.starts_with("GLIDEIN_MULTIGLIDEIN");
}

void check_name(const Field& field, std::string_view name) {
  if (is_name(name, "_") && (name.front() < '0' || name.front() > '9')) return;
  field.error(fmt::format(
      "'{}' cannot name a variable in the pilot's shell: use letters, digits and _, and no digit first",
      name));
}

/// Lets an expression be written over several lines, though a pilot takes only one.
std::string on_one_line(std::string_view text) {
  std::string line;
  for (const auto piece : split(text, "\r\n")) line.append(trim(piece)).append(" ");
  return std::string(trim(line));
}

Result<> check_text(std::string_view text) {
  if (!is_plain_text(text) || text.contains('\t'))
    return fail("must be one line, with no tab or control character");
  if (text.contains('\'')) return fail("may not contain ', which would end the quoting in the pilot's shell");
  if (trim(text).ends_with('\\'))
    return fail("may not end with \\, which would swallow the pilot's next setting");
  return {};
}

Result<> check_value(const Attr& attr) {
  if (attr.type == Attr::Type::integer && !parse_integer(attr.value)) {
    return fail("'{}' is not a whole number; did you mean type: string or type: expr?", attr.value);
  }
  if (attr.type == Attr::Type::string && attr.is_published() && attr.value.contains('"')) {
    return fail(
        "a published string may not contain \", as the pilot does not escape it; did you mean type: expr?");
  }
  return check_text(attr.value);
}

void add_condition(const Field& field, std::string_view text, std::string& start) {
  const auto condition = on_one_line(text);
  if (const auto usable = check_text(condition); !usable) return field.error(usable.error());
  // Only the syntax is ours to judge: the pilot's HTCondor has more functions, and expands $(MACROS) first.
  if (!condition.contains("$(") && !library::parse(condition)) {
    return field.error(fmt::format("not a valid ClassAd expression: {}", condition));
  }
  start = equal_ignoring_case(start, "true") ? condition : fmt::format("({}) && ({})", start, condition);
}

/// Only a bare number that would be written back the same is an int, so `007` keeps its zeros.
void read_value(const Field& field, Attr& attr) {
  if (!field.read(attr.value)) return;
  const auto number = parse_integer(attr.value);
  if (field.is_plain() && number && std::to_string(*number) == attr.value) attr.type = Attr::Type::integer;
}

Attr read_attr(const std::string& name, const Field& field) {
  Attr attr{.name = name};
  if (!field.is_section()) {
    read_value(field, attr);
    return attr;
  }
  auto section = field.section();
  read_value(section["value"].required(), attr);
  section["type"].choose(
      attr.type,
      {{"string", Attr::Type::string}, {"int", Attr::Type::integer}, {"expr", Attr::Type::expression}});
  section["parameter"].read(attr.parameter);
  section["glidein_publish"].read(attr.glidein_publish);
  section["job_publish"].read(attr.job_publish);
  if (attr.type == Attr::Type::expression) attr.value = on_one_line(attr.value);
  return attr;
}

void check_attr(const Field& field, const Attr& attr, const std::vector<Attr>& earlier) {
  check_name(field, attr.name);
  if (const auto usable = check_value(attr); !usable) field.error(usable.error());
  for (const auto& [name, origin] : our_attrs) {
    if (equal_ignoring_case(name, attr.name))
      field.error(fmt::format("is set by Glidepath, from {}", origin));
  }
  for (const auto& other : earlier) {
    if (!equal_ignoring_case(other.name, attr.name)) continue;
    field.error(fmt::format("differs from {} only in letter case, which HTCondor ignores", other.name));
  }
  if (attr.parameter && trim(attr.value).empty()) {
    field.warn("a Factory drops an empty parameter, with a warning; did you mean parameter: false?");
  }
  if (!attr.parameter && is_needed_early(attr.name)) {
    field.warn("a pilot needs this before it reads any constant; did you mean parameter: true?");
  }
}

}  // namespace

void read_start(const Field& field, std::string& start) {
  std::string text;
  if (!field.read(text)) return;
  warn_of_single_quotes(field, text);
  add_condition(field, text, start);
}

void read_attrs(const Field& field, Staging& staging) {
  for (const auto& [name, item] : field.named_items()) {
    auto attr = read_attr(name, item);
    if (name == config::stage_names::start_attr || name == config::stage_names::group_start_attr) {
      add_condition(item, attr.value, staging.start);
    } else {
      check_attr(item, attr, staging.attrs);
      staging.attrs.push_back(std::move(attr));
    }
  }
}

void read_attr_name(const Field& field, std::string& name) {
  if (field.read(name)) check_name(field, name);
}

}  // namespace glidepath::config
