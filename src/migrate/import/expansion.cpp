#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "migrate/import/frontend.hpp"

namespace glidepath::importer {
namespace {

constexpr auto npos = std::string::npos;

class Expander {
 public:
  explicit Expander(const python::AttrDict& attrs) : attrs_(attrs) {}

  Result<std::string> literals(std::string text) {
    while (const auto use = find("$$(", text, 0)) {
      const auto value = take(use->name);
      if (!value) return std::unexpected(value.error());
      text.replace(use->start, use->length,
                   value->string() ? fmt::format("\"{}\"", boost::replace_all_copy(
                                                               std::string(*value->string()), "\"", "\\\""))
                                   : value->literal());
    }
    return text;
  }

  Result<std::string> all(const std::string& original) {
    auto text = literals(original);
    for (std::size_t from = 0; text;) {
      const auto use = find("$(", *text, from);
      if (!use) break;
      const auto value = use->name == "DOLLAR" ? "$" : inner(use->name);
      if (!value) return value;
      text->replace(use->start, use->length, *value);
      from = use->start + value->size();
      // Upstream looks again at what it has put in, so $(DOLLAR)(X) is X's value if there is one.
      const auto again = use->name == "DOLLAR" ? find("$(", *text, use->start) : std::nullopt;
      if (again && again->start == use->start && attrs_.contains(again->name)) from = use->start;
    }
    return text;
  }

 private:
  struct Use {
    std::size_t start, length;
    std::string name;
  };

  static std::optional<Use> find(std::string_view opening, const std::string& text, std::size_t from) {
    const auto start = text.find(opening, from);
    const auto end = start == npos ? npos : text.find(')', start);
    if (end == npos) return std::nullopt;
    return Use{start, end + 1 - start, text.substr(start + opening.size(), end - start - opening.size())};
  }

  Result<Value> take(const std::string& name) {
    const auto found = attrs_.find(name);
    if (found == attrs_.end()) return fail("there is no attr {}", name);
    budget_ -= 64 + std::ssize(found->second.string().value_or(""));
    if (budget_ < 0 || std::ranges::contains(within_, name))
      return fail("{} leads to a loop, or to over 64 KiB", name);
    return found->second;
  }

  Result<std::string> inner(const std::string& name) {
    const auto value = take(name);
    if (!value) return std::unexpected(value.error());
    within_.push_back(name);
    auto text = all(value->string() ? std::string(*value->string()) : value->literal());
    within_.pop_back();
    return text;
  }

  const python::AttrDict& attrs_;
  std::vector<std::string> within_;
  std::ptrdiff_t budget_ = 65'536;
};

std::string or_unresolved(Result<std::string> text, Frontend& frontend, const Setting& setting,
                          const Level& level) {
  if (text) return *std::move(text);
  frontend.notes.unresolved(setting.line, "{} is left unexpanded{}: {}", setting.name,
                            level.is_group() ? " for group " + level.name : "", text.error());
  return setting.value;
}

}  // namespace

void read_attrs(Frontend& frontend) {
  for (auto* level : frontend.levels()) {
    level->attrs = frontend.named(level->xml["attrs"], "attr");
    if (level->is_group()) level->attr_dict = frontend.top.attr_dict;
    for (auto* attr : level->attrs) {
      const auto text = attr->get("value").value;
      const auto number = attr->get("type").value == "int" ? parse_integer(trim(text)) : std::nullopt;
      level->attr_dict[attr->get("name").value] = number ? Value(*number) : Value(text);
    }
  }
}

std::string expanded(Frontend& frontend, const Setting& setting, const Level& level) {
  if (!frontend.expands) return setting.value;
  return or_unresolved(Expander(level.attr_dict).all(setting.value), frontend, setting, level);
}

std::string with_literals(Frontend& frontend, const Setting& setting, const Level& level) {
  return or_unresolved(Expander(level.attr_dict).literals(setting.value), frontend, setting, level);
}

std::string as_pilot_read_it(Frontend& frontend, int line, std::string_view constant) {
  std::string text;
  for (std::size_t i = 0; i < constant.size(); ++i) {
    if (constant[i] == '\\') ++i;
    if (i < constant.size()) text += constant[i];
  }
  if (text != constant)
    frontend.notes.note(
        line,
        "one level of backslashes is removed here, since GlideinWMS's pilots dropped it and ours do not");
  return text;
}

}  // namespace glidepath::importer
