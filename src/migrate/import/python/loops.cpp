// Comprehensions, any() and all(). A loop over items that are written out is unrolled. A loop over a
// split string becomes a regular expression, which regexpMember() tries on each piece.

#include <algorithm>
#include <utility>

#include "migrate/import/python/evaluator.hpp"

namespace glidepath::python {
namespace {

using Form = Object::Form;
using Type = Node::Type;

/// The methods that are applied to a loop's variable, in order: {strip, lower} for s.strip().lower().
using Methods = std::vector<std::string>;

bool maps_pieces(std::string_view method) {
  return std::ranges::contains(split("strip lstrip rstrip lower upper", " "), method);
}

bool is_method_call(const Node& node) {
  return node.type == Type::call && node.parts[0].type == Type::attribute;
}

/// Nothing if the node is anything but the variable with such methods.
std::optional<Methods> methods_on(const std::string& variable, const Node& node) {
  if (node.is_name(variable)) return Methods{};
  if (!is_method_call(node) || node.parts.size() != 1 || !maps_pieces(node.parts[0].word))
    return std::nullopt;
  auto methods = methods_on(variable, node.parts[0].parts[0]);
  if (methods) methods->push_back(node.parts[0].word);
  return methods;
}

bool mentions(const std::string& variable, const Node& node) {
  if (node.type == Type::comprehension && node.parts[1].is_name(variable))
    return mentions(variable, node.parts[2]);
  return node.is_name(variable) ||
         std::ranges::any_of(node.parts, [&](const Node& part) { return mentions(variable, part); });
}

std::span<const Node> filters_of(const Node& loop) { return std::span(loop.parts).subspan(3); }

/// Applies the filters that only drop empty pieces, and returns the others.
std::vector<const Node*> drop_empty(const Node& loop, Object& pieces) {
  std::vector<const Node*> others;
  for (const auto& filter : filters_of(loop)) {
    if (const auto methods = methods_on(loop.parts[1].word, filter)) {
      pieces = without_empty(
          pieces, std::ranges::any_of(*methods, [](const auto& m) { return m.ends_with("strip"); }));
    } else {
      others.push_back(&filter);
    }
  }
  return others;
}

Term enclosed(std::string_view opening, const Term& pattern) {
  return concatenation({text(opening), pattern, text(")")});
}

/// Whether the node is `re.match(variable, x)` or `re.search(variable, x)`.
bool is_search_for(const std::string& variable, const Node& node) {
  return is_method_call(node) && node.parts.size() == 3 && node.parts[0].parts[0].is_name("re") &&
         (node.parts[0].word == "match" || node.parts[0].word == "search") &&
         methods_on(variable, node.parts[1]) && !mentions(variable, node.parts[2]);
}

Term search_for_any(Route& route, const Object& patterns, std::string_view method, const Object& subject) {
  const auto each = replaced(text(patterns.word), patterns.term, ")|(?:");
  const auto any =
      concatenation({text(method == "match" ? "^" : ""), text("(?:(?:(?!)"), each, text("(?!)))")});
  return call("regexp", kind::boolean | kind::error, {any, route.string(term_of(subject))});
}

[[noreturn]] void refuse_loop() {
  throw Untranslatable("no translation for this in a loop over a split string");
}

}  // namespace

/// Turns a test of the loop's variable into a pattern that matches, with no width, at the start of a piece.
class Evaluator::PieceTest {
 public:
  PieceTest(Evaluator& evaluator, Route& route, std::string variable)
      : evaluator_(evaluator), route_(route), variable_(std::move(variable)) {}

  /// What must be done to every piece first.
  [[nodiscard]] Methods methods() const { return methods_.value_or(Methods{}); }

  Term pattern(const Node& node) {
    if (!mentions(variable_, node))
      return choice(route_.settled(evaluator_.test(route_, node)), text(""), text("(?!)"));
    if (is_piece(node)) return text("(?=(?s:.))");
    switch (node.type) {
      case Type::negation: return enclosed("(?!", pattern(node.parts[0]));
      case Type::both: return concatenation({pattern(node.parts[0]), pattern(node.parts[1])});
      case Type::either:
        return enclosed("(?:", concatenation({pattern(node.parts[0]), text("|"), pattern(node.parts[1])}));
      case Type::comparison: {
        const bool negated = node.word == "!=" || node.word == "not in" || node.word == "is";
        return enclosed(negated ? "(?!" : "(?=", compared(node.parts[0], node.word, node.parts[1]));
      }
      default: return enclosed("(?=", called(node));
    }
  }

 private:
  bool is_piece(const Node& node) {
    const auto methods = methods_on(variable_, node);
    if (methods && methods_ && methods != methods_) refuse_loop();
    if (methods) methods_ = methods;
    return methods.has_value();
  }

  Object other(const Node& node) {
    if (mentions(variable_, node)) refuse_loop();
    return route_.settled(evaluator_.evaluate(route_, node));
  }

  Term string(const Node& node) { return route_.string(term_of(other(node))); }

  Term compared(const Node& left, std::string_view operation, const Node& right) {
    if (operation == "==" || operation == "!=") {
      const bool piece_first = is_piece(left);
      if (!piece_first && !is_piece(right)) refuse_loop();
      return member_pattern(route_, {.form = Form::sequence, .items = {other(piece_first ? right : left)}});
    }
    if (operation.ends_with("in") && is_piece(left)) return member_pattern(route_, other(right));
    if (operation.ends_with("in") && is_piece(right))
      return concatenation({text("(?s:.*)"), quoted(string(left))});
    if (operation.starts_with("is") && right.source == "None" && is_search(left)) return called(left);
    refuse_loop();
  }

  bool is_search(const Node& node) {
    return is_method_call(node) && node.parts.size() >= 3 && node.parts.size() <= 4 &&
           std::ranges::contains(split("match search fullmatch", " "), node.parts[0].word) &&
           other(node.parts[0].parts[0]).word == "re" && is_piece(node.parts[2]);
  }

  Term called(const Node& node) {
    if (!is_method_call(node)) refuse_loop();
    const auto& self = node.parts[0].parts[0];
    const auto& method = node.parts[0].word;
    if (is_search(node)) return searched(node);
    if (method == "isdigit" && node.parts.size() == 1 && is_piece(self)) return text(R"(\d+\z)");
    if ((method != "startswith" && method != "endswith") || node.parts.size() != 2) refuse_loop();
    const bool at_start = method == "startswith";
    if (is_piece(self)) {
      const auto affix = other(node.parts[1]);
      Object affixes{.form = Form::sequence,
                     .items = affix.word == "tuple" ? affix.items : std::vector{affix}};
      for (auto& each : affixes.items) each = scalar(route_.string(term_of(each)));
      return concatenation(
          {text(at_start ? "" : "(?s:.*)"), member_pattern(route_, affixes, at_start ? "" : R"(\z)")});
    }
    if (!is_piece(node.parts[1])) refuse_loop();
    // A prefix may skip any character once it has ended, and a suffix any before it has begun.
    const auto steps =
        replaced(text("(?s)."), string(self), at_start ? R"((?:\Q\0\E|\z))" : R"((?:\Q\0\E|\A))");
    return concatenation({steps, text(R"(\z)")});
  }

  Term searched(const Node& node) {
    const auto flags = node.parts.size() == 4 ? std::vector{other(node.parts[3])} : std::vector<Object>{};
    const auto pattern = pattern_of(route_, "re." + node.parts[0].word, other(node.parts[1]), flags);
    // A second pattern would renumber its groups.
    if (std::exchange(has_searched_, true) && pattern.text.contains(R"(\\1)")) refuse_loop();
    return concatenation({text("(?s:.*?)"), enclosed("(?:", pattern)});
  }

  Evaluator& evaluator_;
  Route& route_;
  std::string variable_;
  std::optional<Methods> methods_;
  bool has_searched_ = false;
};

Object Evaluator::with_item(const Node& loop, const Object& item, const std::function<Object()>& body) {
  const auto& variable = loop.parts[1].word;
  auto hidden = names_.extract(variable);
  names_[variable] = item;
  auto result = body();
  names_.erase(variable);
  names_.insert(std::move(hidden));
  return result;
}

Term Evaluator::passes_filters(Route& route, std::span<const Node> filters) {
  if (filters.empty()) return flag(true);
  if (filters.size() > 10) throw Untranslatable("a loop has too many filters");
  return term_of(route.branch(
      test(route, filters[0]), [&](Route& rest) { return scalar(passes_filters(rest, filters.subspan(1))); },
      [](Route&) { return scalar(flag(false)); }));
}

Object Evaluator::evaluate_comprehension(Route& route, const Node& loop) {
  return route.across(evaluate(route, loop.parts[2]), [&](Route& here, Object source) {
    const bool is_set = loop.word == "set";
    if (source.is_set && !is_set) throw Untranslatable("a set has no order that a list could keep");
    if (source.is(Form::pieces)) {
      const auto methods = methods_on(loop.parts[1].word, loop.parts[0]);
      if (!methods || !drop_empty(loop, source).empty()) refuse_loop();
      source.is_set = is_set;
      return std::ranges::fold_left(*methods, source, mapped);
    }
    if (!source.is(Form::sequence)) throw Untranslatable("only a list or a split string can be looped over");
    Object result{.form = Form::sequence, .word = loop.word, .is_set = is_set};
    for (const auto& item : source.items) {
      with_item(loop, item, [&] {
        const auto kept = passes_filters(here, filters_of(loop));
        if (!kept.is(true) && !kept.is(false))
          throw Untranslatable("no translation for a filter outside any() and all()");
        if (kept.is(true)) result.items.push_back(here.settled(evaluate(here, loop.parts[0])));
        return Object{};
      });
    }
    return result;
  });
}

Object Evaluator::map_items(Route& route, const Node& function, const Node& source) {
  if (function.type != Type::attribute || !function.parts[0].is_name("str") || !maps_pieces(function.word))
    throw Untranslatable("map() can be translated only with str.strip, str.lower and the like");
  return route.across(evaluate(route, source), [&](Route& here, Object each) {
    if (each.is_set || !each.is_collection())
      throw Untranslatable("only a list or a split string can be mapped");
    for (auto& item : each.items) item = call_method(here, item, function.word, {});
    return each.is(Form::pieces) ? mapped(each, function.word) : each;
  });
}

Object Evaluator::loop_over_pieces(Route& route, const Node& loop, Object pieces, bool wanted) {
  const auto& variable = loop.parts[1].word;
  const auto& body = loop.parts[0];
  const auto filters = drop_empty(loop, pieces);
  const auto nothing = [](Route&) { return scalar(flag(false)); };
  const auto through_pattern = [&](Route& here) {
    PieceTest piece(*this, here, variable);
    auto pattern = text("^");
    for (const auto* filter : filters) pattern = concatenation({pattern, piece.pattern(*filter)});
    pattern = concatenation({pattern, wanted ? piece.pattern(body) : enclosed("(?!", piece.pattern(body))});
    return scalar(call("regexpMember", kind::boolean,
                       {pattern, pieces_of(std::ranges::fold_left(piece.methods(), pieces, mapped))}));
  };
  const auto directly = [&](Route& here) {
    if (wanted && filters.empty() && is_search_for(variable, body)) {
      const auto patterns = std::ranges::fold_left(*methods_on(variable, body.parts[1]), pieces, mapped);
      return scalar(search_for_any(here, patterns, body.parts[0].word, evaluate(here, body.parts[2])));
    }
    const bool is_equality =
        filters.empty() && body.type == Type::comparison && body.word == (wanted ? "==" : "!=");
    for (std::size_t side = 0; is_equality && side < 2; ++side) {
      const auto methods = methods_on(variable, body.parts[side]);
      if (!methods || mentions(variable, body.parts[1 - side])) continue;
      return scalar(contains(here, std::ranges::fold_left(*methods, pieces, mapped),
                             evaluate(here, body.parts[1 - side])));
    }
    return through_pattern(here);
  };
  // With no piece the body never runs, and so cannot raise.
  return route.branch(truth(route, pieces), directly, nothing);
}

Term Evaluator::some_item(Route& route, const Node& node, bool wanted) {
  const auto as_wanted = [&](const Term& term) { return wanted ? term : !term; };
  const bool is_loop = node.type == Type::comprehension;
  const auto test_item = [&](Route& here, const Object& item) {
    if (!is_loop) return as_wanted(truth(here, item));
    return term_of(with_item(node, item, [&] {
      return here.branch(
          passes_filters(here, filters_of(node)),
          [&](Route& kept) { return scalar(as_wanted(test(kept, node.parts[0]))); },
          [](Route&) { return scalar(flag(false)); });
    }));
  };
  return term_of(
      route.across(evaluate(route, is_loop ? node.parts[2] : node), [&](Route& here, const Object& source) {
        if (source.is(Form::pieces) && is_loop) return loop_over_pieces(here, node, source, wanted);
        if (source.is(Form::pieces))
          return scalar(
              call("regexpMember", kind::boolean, {text(wanted ? "(?s)." : R"(^\z)"), pieces_of(source)}));
        if (!source.is(Form::sequence))
          throw Untranslatable("only a list or a split string can be looped over");
        // A list is built whole before any() or all() looks at it.
        if (is_loop && node.word != "generator") {
          for (const auto& item : source.items) here.settled(test_item(here, item));
        }
        return scalar(some(here, source.items, test_item));
      }));
}

}  // namespace glidepath::python
