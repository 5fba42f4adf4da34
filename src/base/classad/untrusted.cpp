#include "base/classad/untrusted.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/classad/library.hpp"

namespace glidepath {
namespace {

using classad::ExprTree;

constexpr std::size_t longest_ad = std::size_t{4} << 20U;
constexpr double most_steps = 20000;
constexpr double most_steps_in_an_ad = 200000;
constexpr int deepest_evaluated = 100;
constexpr std::size_t longest_evaluated = 1000;
constexpr double comparisons_in_a_step = 100;

/// Upper bounds for evaluating an expression.
struct Cost {
  double steps = 1;
  double bytes = 0;  // Of any value on the way.
  int depth = 0;

  void add_operand(const Cost& operand) {
    steps += operand.steps;
    bytes += operand.bytes;
    depth = std::max(depth, operand.depth + 1);
  }
  [[nodiscard]] bool is_cheap() const {
    return steps <= most_steps && bytes <= static_cast<double>(longest_value) && depth <= deepest_evaluated;
  }
};
constexpr Cost unbounded{.steps = std::numeric_limits<double>::infinity()};

bool is_literal(const ExprTree* tree) { return dynamic_cast<const classad::Literal*>(tree) != nullptr; }

classad::Value value_of_literal(const ExprTree* tree) {
  classad::Value value;
  if (is_literal(tree)) tree->Evaluate(value);
  return value;
}

class Estimator {
 public:
  /// With no ad, an expression may read no attribute.
  explicit Estimator(const classad::ClassAd* ad, std::size_t omitted = 0) : ad_(ad), omitted_(omitted) {}

  Cost of_attribute(const std::string& name) {
    const auto* tree = ad_->Lookup(name);
    if (tree == nullptr) return {.bytes = 8};
    // It is unbounded while it is being estimated, which is the answer for one that reads itself.
    const auto [known, is_new] = attributes_.try_emplace(name, unbounded);
    if (is_new) known->second = of(*tree);
    return known->second;
  }

  Cost of(const ExprTree& tree) {
    if (depth_ > deepest_evaluated) return unbounded;
    ++depth_;
    const auto cost = of_node(tree);
    --depth_;
    return cost;
  }

 private:
  Cost of_node(const ExprTree& tree) {
    if (is_literal(&tree)) {
      int length = 0;
      if (!value_of_literal(&tree).IsStringValue(length)) return {.bytes = 8};
      return {.bytes = 1.0 + length + static_cast<double>(omitted_)};
    }
    if (const auto* reference = dynamic_cast<const classad::AttributeReference*>(&tree))
      return of_reference(*reference);
    if (const auto* call = dynamic_cast<const classad::FunctionCall*>(&tree)) return of_call(*call);
    if (const auto* operation = dynamic_cast<const classad::Operation*>(&tree))
      return of_operation(*operation);

    std::vector<ExprTree*> items;
    if (const auto* list = dynamic_cast<const classad::ExprList*>(&tree)) {
      list->GetComponents(items);
      return of_items(items);
    }
    const auto* nested = dynamic_cast<const classad::ClassAd*>(&tree);
    if (nested == nullptr) return unbounded;
    for (const auto& attribute : *nested) items.push_back(attribute.second);
    const auto* const outer = std::exchange(ad_, nullptr);  // Its names could hide those of the outer ad.
    const auto cost = of_items(items);
    ad_ = outer;
    return cost;
  }

  Cost of_reference(const classad::AttributeReference& reference) {
    static const AttributeNames whole_ads{"MY", "parent", "root", "self", "TARGET", "toplevel"};
    ExprTree* scope = nullptr;
    std::string name;
    bool absolute = false;
    reference.GetComponents(scope, name, absolute);
    if (ad_ == nullptr || whole_ads.contains(name)) return unbounded;
    if (scope != nullptr) {
      const auto* named = dynamic_cast<const classad::AttributeReference*>(scope);
      std::string scope_name;
      if (named != nullptr) named->GetComponents(scope, scope_name, absolute);
      if (scope != nullptr || !whole_ads.contains(scope_name) || ad_->Lookup(scope_name) != nullptr)
        return unbounded;
    }
    Cost cost;
    cost.add_operand(of_attribute(name));
    return cost;
  }

  Cost of_call(const classad::FunctionCall& call) {
    std::string name;
    std::vector<ExprTree*> arguments;
    call.GetComponents(name, arguments);
    if (equal_ignoring_case(name, "eval")) return of_eval(arguments);
    if (equal_ignoring_case(name, "regexp")) return of_regexp(arguments);
    const bool joins =
        equal_ignoring_case(name, "join") && !arguments.empty() && is_literal(arguments.front());
    if (!joins && !library::takes_linear_time(name)) return unbounded;
    auto cost = of_all(arguments);
    if (joins) cost.bytes *= of(*arguments.front()).bytes;
    return cost;
  }

  /// Only of a constant, which shows what it will evaluate.
  Cost of_eval(const std::vector<ExprTree*>& arguments) {
    std::string text;
    if (arguments.size() != 1 || !value_of_literal(arguments[0]).IsStringValue(text)) return unbounded;
    const auto tree = text.size() <= longest_evaluated ? library::parse(text) : nullptr;
    auto cost = tree ? of(*tree) : unbounded;
    cost.steps += static_cast<double>(text.size());
    return cost;
  }

  /// Only with a constant pattern that repeats no group. Each `*` or `+` can then multiply the tries by the
  /// length of the text, as the choice of a start does, and each `?` or `|` can double them.
  Cost of_regexp(const std::vector<ExprTree*>& arguments) {
    std::string pattern;
    if (arguments.size() < 2 || !value_of_literal(arguments[0]).IsStringValue(pattern)) return unbounded;
    std::string options;
    if (arguments.size() > 2 &&
        (!value_of_literal(arguments[2]).IsStringValue(options) || options.contains('x')))
      return unbounded;
    for (const auto* form : {")*", ")+", "){", "(?", "(*", "\\g", "\\Q", "\\E"}) {
      if (pattern.contains(form)) return unbounded;
    }
    const auto count = [&](std::string_view of_these) {
      return static_cast<double>(
          std::ranges::count_if(pattern, [&](char c) { return of_these.contains(c); }));
    };
    auto cost = of_all(arguments);
    const auto choices = std::pow(2, count("?")) * std::pow(1 + count("|"), std::max(count("("), 1.0));
    cost.steps += std::pow(of(*arguments[1]).bytes, 1 + count("*+{")) * choices *
                  static_cast<double>(pattern.size()) / comparisons_in_a_step;
    return cost;
  }

  Cost of_operation(const classad::Operation& operation) {
    auto kind = classad::Operation::__NO_OP__;
    std::vector<ExprTree*> operands(3);
    operation.GetComponents(kind, operands[0], operands[1], operands[2]);
    std::erase(operands, nullptr);
    return of_all(operands);
  }

  Cost of_items(const std::vector<ExprTree*>& items) {
    auto cost = of_all(items);
    // Writing a list as a string escapes the strings in it, which may themselves be lists so written.
    if (!std::ranges::all_of(items, is_literal)) cost.bytes *= 4;
    return cost;
  }

  Cost of_all(const std::vector<ExprTree*>& operands) {
    Cost cost{.bytes = 1};
    for (const auto* operand : operands) cost.add_operand(of(*operand));
    return cost;
  }

  const classad::ClassAd* ad_;
  std::size_t omitted_;
  std::map<std::string, Cost, LessIgnoringCase> attributes_;
  int depth_ = 0;
};

}  // namespace

std::unique_ptr<ExprTree> library::parse_untrusted(std::string_view text) {
  auto tree = text.size() <= longest_value ? parse(text) : nullptr;
  return tree && Estimator(nullptr).of(*tree).is_cheap() ? std::move(tree) : nullptr;
}

bool is_safe_to_evaluate(const Value& value) {
  const auto* source = std::get_if<Value::Source>(&value.variant());
  return source == nullptr || library::parse_untrusted(source->text) != nullptr;
}

Result<Ad> parse_untrusted_ad(std::string_view text) {
  const auto tree = text.size() <= longest_ad ? library::parse(text) : nullptr;
  const auto* parsed = dynamic_cast<const classad::ClassAd*>(tree.get());
  if (parsed == nullptr) return fail("not a valid ClassAd, or too large a one");
  Estimator estimator(parsed);
  Cost spent;
  const auto can_afford = [&](const Cost& cost) {
    if (cost.is_cheap()) spent.add_operand(cost);
    return cost.is_cheap() && spent.steps <= most_steps_in_an_ad && spent.bytes <= longest_ad;
  };
  Ad ad;
  for (const auto& [name, expression] : *parsed) {
    classad::Value value;
    const bool safe = is_literal(expression) || can_afford(estimator.of_attribute(name));
    ad.set(name, safe && parsed->EvaluateAttr(name, value) ? library::from_library(value) : Value::Error{});
  }
  return ad;
}

AttributeNames unsafe_attributes(std::string_view ad, const AttributeNames& names, std::size_t omitted) {
  const auto tree = library::parse(ad);
  const auto* parsed = dynamic_cast<const classad::ClassAd*>(tree.get());
  if (parsed == nullptr) return names;
  Estimator estimator(parsed, omitted);
  auto unsafe = names;
  std::erase_if(unsafe, [&](const std::string& name) { return estimator.of_attribute(name).is_cheap(); });
  return unsafe;
}

}  // namespace glidepath
