#include "migrate/import/python/translate.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "migrate/import/python/evaluator.hpp"

namespace glidepath::python {
namespace {

using Form = Object::Form;
using Type = Node::Type;

constexpr std::size_t longest_source = std::size_t{64} << 10U;
constexpr int most_steps = 50'000;

/// What upstream's function of this name returns.
constexpr std::string_view glidein_cpus = R"(
  int(glidein["attrs"].get("GLIDEIN_CPUS", 1))
  if re.match(r"\s*\+?0*[1-9]\d*\s*$", str(glidein["attrs"].get("GLIDEIN_CPUS", 1)))
  else int(str(glidein["attrs"].get("GLIDEIN_ESTIMATED_CPUS", 1))))";

Object ad(std::string prefix) { return {.form = Form::ad, .word = std::move(prefix)}; }
Object word(std::string_view value) { return scalar(text(value)); }
Route::Step always(bool value) {
  return [value](Route&) { return scalar(flag(value)); };
}

}  // namespace

Evaluator::Evaluator(const AttrDict& attr_dict) {
  names_["job"] = ad("job.");
  names_["glidein"] = {.form = Form::dictionary,
                       .items = {word("name"), scalar(variable("entry.Name", kind::string)), word("monitor"),
                                 ad("entry.GlideinMonitor"), word("params"), ad("entry.GlideinParam"),
                                 word("attrs"), ad("entry.")}};
  auto& attrs = names_["attr_dict"] = {.form = Form::dictionary};
  for (const auto& [name, value] : attr_dict)
    attrs.items.insert(attrs.items.end(), {word(name), scalar(literal(value))});
}

// Guards stay beside the clause that needs them, so that Python's outermost `and`s remain clauses.
Term Evaluator::holds(const Route& before, const Node& node, Outcome outcome) {
  const bool negated = outcome == Outcome::falsy;
  if (node.type == Type::negation)
    return holds(before, node.parts[0], negated ? Outcome::truthy : Outcome::falsy);
  if (node.type == (negated ? Type::both : Type::either)) return holds_either(before, node, outcome);
  if (node.type == (negated ? Type::either : Type::both)) {
    const auto first = holds(before, node.parts[0], negated ? Outcome::falsy : Outcome::truthy);
    return first && holds(Route(before, first), node.parts[1], outcome);
  }
  Route route(before, flag(true));
  Term result;
  if (node.type == Type::conditional) {
    const auto condition = test(route, node.parts[0]);
    result = choice(condition, holds(Route(route, condition), node.parts[1], outcome),
                    holds(Route(route, !condition), node.parts[2], outcome));
  } else if (outcome == Outcome::equals_true) {
    const auto value = evaluate(route, node);
    const bool is_flag = value.is(Form::scalar) && value.term.is_only(kind::boolean);
    result = is_flag ? value.term : equal(route, value, scalar(flag(true)));
  } else {
    result = negated ? !test(route, node) : test(route, node);
  }
  return route.guards() && result;
}

Term Evaluator::holds_either(const Route& before, const Node& node, Outcome outcome) {
  Route route(before, flag(true));
  auto decides = flag(false);
  auto verdict = flag(true);
  if (outcome != Outcome::equals_true) {
    decides = outcome == Outcome::falsy ? !test(route, node.parts[0]) : test(route, node.parts[0]);
  } else {
    const auto first = evaluate(route, node.parts[0]);
    decides = truth(route, first);
    if (!first.is(Form::scalar) || !first.term.is_only(kind::boolean))
      verdict = equal(route, first, scalar(flag(true)));
  }
  const auto result = choice(decides, verdict, holds(Route(route, !decides), node.parts[1], outcome));
  return route.guards() && result;
}

Term Evaluator::test(Route& route, const Node& node) {
  if (node.type != Type::both && node.type != Type::either) return truth(route, evaluate(route, node));
  const Route::Step second = [&](Route& rest) { return scalar(test(rest, node.parts[1])); };
  const auto first = test(route, node.parts[0]);
  return term_of(node.type == Type::both ? route.branch(first, second, always(false))
                                         : route.branch(first, always(true), second));
}

Object Evaluator::evaluate(Route& route, const Node& node) {
  if (++steps_ > most_steps) throw Untranslatable("it is too large");
  try {
    return dispatch(route, node);
  } catch (Untranslatable& error) {
    if (error.source.empty()) error.source = node.source;
    throw;
  }
}

Object Evaluator::dispatch(Route& route, const Node& node) {
  const auto part = [&](std::size_t index) { return evaluate(route, node.parts[index]); };
  switch (node.type) {
    case Type::literal: return scalar(literal(node.value));
    case Type::name: return evaluate_name(node.word);
    case Type::both:
    case Type::either: return evaluate_logic(route, node);
    case Type::negation: return scalar(!test(route, node.parts[0]));
    case Type::comparison: return evaluate_comparison(route, node);
    case Type::call: return evaluate_call(route, node);
    case Type::display: return evaluate_display(route, node);
    case Type::comprehension: return evaluate_comprehension(route, node);
    case Type::conditional:
      return route.branch(
          test(route, node.parts[0]), [&](Route& then) { return evaluate(then, node.parts[1]); },
          [&](Route& otherwise) { return evaluate(otherwise, node.parts[2]); });
    case Type::keyword:
      if (node.word != "flags") throw Untranslatable("no translation for an argument by name");
      return part(0);
    default: break;
  }
  const auto first = part(0);
  if (node.type == Type::binary) return operate(route, first, node.word, part(1));
  if (node.type == Type::subscript) return lookup(route, first, route.settled(part(1)));
  if (node.type == Type::slice)
    return scalar(slice(route, term_of(first), term_of(part(1)), term_of(part(2))));
  if (!first.is(Form::name)) throw Untranslatable(fmt::format("no translation for .{}", node.word));
  return evaluate_name(fmt::format("{}.{}", first.word, node.word));
}

Object Evaluator::evaluate_name(const std::string& name) const {
  static const std::map<std::string_view, int> flags{
      {"re.I", 2}, {"re.IGNORECASE", 2}, {"re.M", 8}, {"re.MULTILINE", 8}, {"re.S", 16}, {"re.DOTALL", 16}};
  if (names_.contains(name)) return names_.at(name);
  if (flags.contains(name)) return scalar(integer(flags.at(name)));
  constexpr std::string_view known =
      "__import__ abs bool dict float frozenset int isinstance len list math math.ceil math.floor max min re "
      "re.escape re.fullmatch re.match re.search round set str time time.time tuple";
  if (!std::ranges::contains(split(known, " "), name))
    throw Untranslatable(fmt::format("no translation for {}", name));
  return {.form = Form::name, .word = name};
}

Object Evaluator::evaluate_logic(Route& route, const Node& node) {
  const bool is_or = node.type == Type::either;
  auto first = evaluate(route, node.parts[0]);
  const bool is_flag = first.is(Form::scalar) && first.term.is_only(kind::boolean);
  if (!is_flag) first = route.settled(first);
  const auto condition = truth(route, first);
  if (is_or && first.is(Form::scalar)) first.term.kinds &= ~kind::none;
  const Route::Step keep = [&](Route&) { return is_flag ? scalar(flag(is_or)) : first; };
  const Route::Step go_on = [&](Route& rest) { return evaluate(rest, node.parts[1]); };
  return is_or ? route.branch(condition, keep, go_on) : route.branch(condition, go_on, keep);
}

Object Evaluator::evaluate_comparison(Route& route, const Node& node) {
  const auto& left = node.parts[0];
  // Whether two sets meet is much shorter to say than in how many items.
  if (left.type == Type::call && left.parts.size() == 2 && left.parts[0].is_name("len")) {
    const auto question = fmt::format("{} {}", node.word, node.parts[1].source);
    const bool any = question == "> 0" || question == "!= 0" || question == ">= 1";
    if (any || question == "== 0") {
      const auto counted = evaluate(route, left.parts[1]);
      if (counted.is_collection()) return scalar(any ? truth(route, counted) : !truth(route, counted));
    }
  }
  const auto a = evaluate(route, left);
  return scalar(compare(route, a, node.word, evaluate(route, node.parts[1])));
}

Object Evaluator::evaluate_call(Route& route, const Node& node) {
  const auto& callee = node.parts[0];
  const auto written = std::span(node.parts).subspan(1);
  if (written.size() == 1 && callee.is_name("any")) return scalar(some_item(route, written[0], true));
  if (written.size() == 1 && callee.is_name("all")) return scalar(!some_item(route, written[0], false));
  if (written.size() == 2 && callee.is_name("map")) return map_items(route, written[0], written[1]);
  if (written.size() == 1 && callee.is_name("getGlideinCpusNum") && written[0].is_name("glidein"))
    return evaluate(route, parse(glidein_cpus));

  const bool is_dotted = callee.type == Type::attribute;
  auto self = evaluate(route, is_dotted ? callee.parts[0] : callee);
  if (is_dotted && self.is(Form::name)) self = evaluate(route, callee);
  // Python looks for a method before it evaluates the arguments.
  if (const auto term = as_term(self)) route.string(*term);
  std::vector<Object> arguments;
  for (const auto& each : written) arguments.push_back(evaluate(route, each));
  if (self.is(Form::name)) return call_function(route, self.word, arguments);
  if (!is_dotted) throw Untranslatable("no translation for calling this");
  return call_method(route, self, callee.word, arguments);
}

Object Evaluator::evaluate_display(Route& route, const Node& node) {
  Object result{.form = node.word == "dict" ? Form::dictionary : Form::sequence,
                .word = node.word,
                .is_set = node.word == "set"};
  for (const auto& part : node.parts) result.items.push_back(route.settled(evaluate(route, part)));
  return result;
}

Result<std::string> translate(std::string_view match_expr, Accept accept, const AttrDict& attr_dict) {
  if (match_expr.size() > longest_source) return fail("it is longer than 64 KiB");
  try {
    const auto outcome =
        accept == Accept::only_true ? Evaluator::Outcome::equals_true : Evaluator::Outcome::truthy;
    return Evaluator(attr_dict).holds(Route(), parse(match_expr), outcome).text;
  } catch (const Untranslatable& error) {
    if (error.source.empty()) return fail("{}", error.what());
    const auto words = split(error.source, " \t\r\n");
    return fail("{}, at `{:.80}`", error.what(), printable(fmt::to_string(fmt::join(words, " "))));
  }
}

}  // namespace glidepath::python
