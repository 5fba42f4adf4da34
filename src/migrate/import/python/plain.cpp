#include "migrate/import/python/plain.hpp"

#include <algorithm>
#include <array>

#include "migrate/import/layout.hpp"
#include "migrate/import/python/syntax.hpp"

namespace glidepath::python {
namespace {

using Type = Node::Type;

/// The default by which upstream's sample, and most files since, tell that a job names no site.
constexpr std::string_view no_site = "nosite";

constexpr auto on_no_site = R"(The value "nosite" no longer stands for a missing attribute.)";
constexpr auto on_mixed_types =
    "To compare text with a number is now an error, which keeps the whole expression from matching.";
constexpr auto on_missing_attributes =
    "A comparison with an attribute that is missing and has no default is never true, not even with !=.";
constexpr auto on_exceptions =
    "Where an attribute is missing or of an unexpected type, Python raised an exception and never matched. "
    "This form may match.";

/// `job["X"]` or `glidein["attrs"].get("X", 0)`, and the like.
struct Lookup {
  std::string attribute;  // With its scope.
  Value fallback{};

  [[nodiscard]] std::string text() const {
    return fallback.is_undefined() ? attribute : fmt::format("({} ?: {})", attribute, fallback.literal());
  }
};

/// The arguments, if the node is a call of this method with `least` to `most` of them.
std::optional<std::span<const Node>> method_call(const Node& node, std::string_view method, std::size_t least,
                                                 std::size_t most) {
  if (node.type != Type::call || node.parts[0].type != Type::attribute || node.parts[0].word != method)
    return std::nullopt;
  const auto arguments = std::span(node.parts).subspan(1);
  return arguments.size() >= least && arguments.size() <= most ? std::optional(arguments) : std::nullopt;
}

const Node& receiver_of(const Node& call) { return call.parts[0].parts[0]; }

/// A whole number, or text that needs no escape.
bool is_simple_literal(const Node& node) {
  const auto text = node.value.string();
  return node.type == Type::literal &&
         (node.value.integer() || (text && (text->empty() || is_name(*text, " ._-,:/@+"))));
}

std::optional<std::string> scope_of(const Node& ad) {
  if (ad.is_name("job")) return "job.";
  if (ad.type != Type::subscript || !ad.parts[0].is_name("glidein")) return std::nullopt;
  if (ad.parts[1].value.string() == "attrs") return "entry.";
  if (ad.parts[1].value.string() == "params") return "entry.GlideinParam";
  return std::nullopt;
}

std::optional<Lookup> lookup_of(const Node& node) {
  const auto arguments = method_call(node, "get", 1, 2);
  if (!arguments && node.type != Type::subscript) return std::nullopt;
  const auto scope = scope_of(arguments ? receiver_of(node) : node.parts[0]);
  const auto name = node.parts[1].value.string();
  if (!scope || !name || !is_name(*name, "_")) return std::nullopt;
  Lookup lookup{*scope + std::string(*name)};
  if (node.parts.size() < 3) return lookup;
  if (!is_simple_literal(node.parts[2])) return std::nullopt;
  lookup.fallback = node.parts[2].value;
  return lookup;
}

/// `int(X)` or `int(X or 0)`
std::optional<PlainForm> integer_of(const Node& node) {
  if (node.type != Type::call || node.parts.size() != 2 || !node.parts[0].is_name("int")) return std::nullopt;
  const auto& argument = node.parts[1];
  const bool or_zero = argument.type == Type::either && argument.parts[1].value.integer() == 0;
  const auto& source = or_zero ? argument.parts[0] : argument;
  auto lookup = lookup_of(source);
  if (!lookup) return std::nullopt;
  if (or_zero && source.type == Type::call && lookup->fallback.is_undefined())
    lookup->fallback = Value(std::int64_t{0});
  PlainForm form{fmt::format("int({})", importer::tidied(lookup->text())), {}};
  if (or_zero)
    form.differences.insert(fmt::format("An empty {} counted as 0, and is now an error.", lookup->attribute));
  return form;
}

std::optional<PlainForm> operand_of(const Node& node) {
  if (is_simple_literal(node)) return PlainForm{node.value.literal(), {}};
  if (const auto lookup = lookup_of(node)) return PlainForm{lookup->text(), {}};
  return integer_of(node);
}

/// `ITEM in LIST.split(",")`
std::optional<PlainForm> membership_of(const Node& node) {
  const auto separator = method_call(node.parts[1], "split", 1, 1);
  if (!separator || separator->front().value.string() != ",") return std::nullopt;
  auto form = operand_of(node.parts[0]);
  auto list = lookup_of(receiver_of(node.parts[1]));
  if (!form || !list) return std::nullopt;
  form->differences.insert(on_mixed_types);
  if (list->fallback.string() == no_site) form->differences.insert(on_no_site);
  // To this function a missing list is an empty one.
  if (list->fallback.string() == "" || list->fallback.string() == no_site) list->fallback = {};
  if (node.word == "not in" && method_call(node.parts[0], "get", 1, 1))
    form->differences.insert(
        fmt::format("If {} and the list are both missing, `not in` is no longer true.", form->text));
  // With the separator named, since by default a blank is one too, and some sites' names have blanks.
  form->text = fmt::format(R"({}stringListMember({}, {}, ","))", node.word == "in" ? "" : "!",
                           importer::tidied(form->text), importer::tidied(list->text()));
  form->differences.insert(
      R"(Blanks around a list's items, and empty items, are ignored: "A, B" now names B.)");
  return form;
}

/// `job.get("X", "nosite") == "nosite"`
std::optional<PlainForm> absence_of(const Node& node) {
  const auto lookup = lookup_of(node.parts[0]);
  if (!lookup || lookup->fallback.string() != no_site || node.parts[1].value.string() != no_site)
    return std::nullopt;
  return PlainForm{fmt::format("{}isUndefined({})", node.word == "==" ? "" : "!", lookup->attribute),
                   {on_no_site}};
}

std::optional<PlainForm> comparison_of(const Node& node) {
  if (node.type != Type::comparison) return std::nullopt;
  if (node.word == "in" || node.word == "not in") return membership_of(node);
  const bool is_equality = node.word == "==" || node.word == "!=";
  if (!is_equality && !std::ranges::contains(std::array{"<", "<=", ">", ">="}, node.word))
    return std::nullopt;
  if (auto absence = is_equality ? absence_of(node) : std::nullopt) return absence;
  auto left = operand_of(node.parts[0]);
  auto right = operand_of(node.parts[1]);
  if (!left || !right) return std::nullopt;
  PlainForm form{fmt::format("{} {} {}", left->text, node.word, right->text), std::move(left->differences)};
  form.differences.merge(right->differences);
  const auto has_no_letters = [](const Node& side) {
    const auto lookup = lookup_of(side);
    const auto& value = lookup ? lookup->fallback : side.value;
    return value.integer() || (!lookup && value.string() == "") || integer_of(side);
  };
  if (std::ranges::none_of(node.parts, has_no_letters))
    form.differences.insert(fmt::format("`{}` ignores letter case.", form.text));
  if (is_equality) form.differences.insert({on_mixed_types, on_missing_attributes});
  return form;
}

class Rewriter {
 public:
  explicit Rewriter(const AttrDict& attr_dict) : attr_dict_(attr_dict) {}

  /// Throws Untranslatable.
  std::string rewrite(const Node& node, Accept accept) {
    if (node.type == Type::both) {
      const auto first = rewrite(node.parts[0], Accept::anything_truthy);
      return importer::both(first, rewrite(node.parts[1], accept));
    }
    // `a or b` gives a if that is truthy, which tells nothing of whether it equals True.
    if (node.type == Type::either && (accept == Accept::anything_truthy || gives_boolean(node.parts[0]))) {
      const auto first = rewrite(node.parts[0], accept);
      return importer::either(first, rewrite(node.parts[1], accept));
    }
    const auto exact = translate(fmt::format("({}\n)", node.source), accept, attr_dict_);
    if (!exact) throw Untranslatable(exact.error());
    auto plain = comparison_of(node);
    const bool has_guards = exact->contains("&&") || exact->contains("||");
    if (!plain || !has_guards) return *exact;
    differences.merge(plain->differences);
    return plain->text;
  }

  std::set<std::string> differences;

 private:
  static bool gives_boolean(const Node& node) {
    if (node.type == Type::both || node.type == Type::either)
      return std::ranges::all_of(node.parts, gives_boolean);
    return node.type == Type::comparison || node.type == Type::negation;
  }

  const AttrDict& attr_dict_;
};

}  // namespace

std::optional<PlainForm> plain_form(std::string_view match_expr, Accept accept, const AttrDict& attr_dict) {
  const auto exact = translate(match_expr, accept, attr_dict);
  if (!exact) return std::nullopt;
  try {
    Rewriter rewriter(attr_dict);
    auto text = rewriter.rewrite(parse(match_expr), accept);
    if (rewriter.differences.empty() || text.size() >= exact->size()) return std::nullopt;
    rewriter.differences.insert(on_exceptions);
    return PlainForm{std::move(text), std::move(rewriter.differences)};
  } catch (const Untranslatable&) {
    return std::nullopt;
  }
}

}  // namespace glidepath::python
