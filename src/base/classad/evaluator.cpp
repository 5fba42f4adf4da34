#include "base/classad/evaluator.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/classad/calls.hpp"
#include "base/classad/library.hpp"
#include "base/classad/syntax.hpp"

namespace glidepath {
namespace {

class Evaluation {
  using Tree = classad::ExprTree;
  using Op = classad::Operation;
  using Known = std::optional<classad::Value>;

 public:
  Evaluation(Party& own, Party& target, UnixTime now) : parties_{&own, &target}, now_(now) {}

  Known of(const Tree* tree) { return value_of({tree, {}}); }

 private:
  static constexpr int deepest = 500;

  /// Where the names in an expression are looked up first.
  struct Scope {
    std::size_t party = 0;
    const classad::ClassAd* nested = nullptr;
  };

  struct Placed {
    const Tree* tree;  // Null if it is unknown.
    Scope scope;
  };

  static const Tree* undefined_tree() {
    static const auto* const tree = classad::Literal::MakeUndefined();
    return tree;
  }

  static const Tree* clock_tree() {
    static const auto* const tree = library::parse("time()").release();
    return tree;
  }

  static classad::Value error() {
    classad::Value value;
    value.SetErrorValue();
    return value;
  }

  static classad::Value integer(Count number) {
    classad::Value value;
    value.SetIntegerValue(number);
    return value;
  }

  static std::optional<bool> truth_of(const Known& value) {
    bool truth = false;
    return value && value->IsBooleanValueEquiv(truth) ? std::optional(truth) : std::nullopt;
  }

  bool spend(Count steps, Scope scope) {
    parties_.at(scope.party)->steps += std::min(steps, std::max<Count>(steps_left_, 0));
    return (steps_left_ -= steps) >= 0;
  }

  Known value_of(Placed placed) {
    if (placed.tree == nullptr || depth_ >= deepest || !spend(1, placed.scope)) return {};
    ++depth_;
    auto value = value_of_node(*placed.tree, placed.scope);
    --depth_;
    // Whoever makes a long value pays for the work that others then do on it.
    return value && spend(library::steps_to_read(*value), placed.scope) ? std::move(value) : Known{};
  }

  Known value_of_node(const Tree& tree, Scope scope) {
    switch (tree.GetKind()) {
      case Tree::ATTRREF_NODE: return value_of(resolve({&tree, scope}));
      case Tree::OP_NODE: return value_of_operation(syntax::Operation(tree), scope);
      case Tree::FN_CALL_NODE: return value_of_call(static_cast<const classad::FunctionCall&>(tree), scope);
      case Tree::EXPR_LIST_NODE:
        return values_of(syntax::children_of(tree), scope).and_then(library::list_of);
      case Tree::CLASSAD_NODE: return {};
      default: break;
    }
    classad::Value value;
    return tree.Evaluate(value) ? Known(value) : Known{};
  }

  std::optional<std::vector<classad::Value>> values_of(std::span<Tree* const> trees, Scope scope) {
    std::vector<classad::Value> values;
    for (const auto* tree : trees) {
      const auto value = value_of({tree, scope});
      if (!value) return {};
      values.push_back(*value);
    }
    return values;
  }

  /// Follows references until it comes to some other expression.
  Placed resolve(Placed placed) {
    while (placed.tree != nullptr && placed.tree->GetKind() == Tree::ATTRREF_NODE) {
      if (depth_ >= deepest || !spend(1, placed.scope)) return {};
      ++depth_;
      placed = follow(syntax::Reference(*placed.tree), placed.scope);
      --depth_;
    }
    return placed;
  }

  Placed follow(const syntax::Reference& reference, Scope scope) {
    static const AttributeNames whole_ads{"MY", "parent", "root", "self", "TARGET", "toplevel"};
    const auto& name = reference.name;
    const Scope other{1 - scope.party};
    if (reference.absolute || whole_ads.contains(name)) return {};
    if (reference.is_in("TARGET")) return find(name, other).value_or(absent(name, other));
    if (reference.is_in("MY")) return find(name, scope).value_or(absent(name, scope));
    if (reference.scope == nullptr) {
      if (const auto own = find(name, scope)) return *own;
      // A bare name falls through to the other ad.
      return find(name, other).value_or(absent(name, scope).tree != nullptr ? absent(name, other) : Placed{});
    }
    const auto [outer, around] = resolve({reference.scope, scope});
    if (outer == nullptr || outer == undefined_tree()) return {outer, around};
    const auto* const nested = dynamic_cast<const classad::ClassAd*>(outer);
    if (nested == nullptr) return {};
    return find(name, {around.party, nested}).value_or(absent(name, around));
  }

  [[nodiscard]] std::optional<Placed> find(const std::string& name, Scope scope) const {
    for (; scope.nested != nullptr; scope.nested = scope.nested->GetParentScope()) {
      if (const auto* const tree = scope.nested->Lookup(name)) return Placed{tree, scope};
    }
    if (const auto* const found = parties_.at(scope.party)->ad->find(name))
      return Placed{found->tree(), scope};
    if (equal_ignoring_case(name, "CurrentTime")) return Placed{clock_tree(), scope};
    return std::nullopt;
  }

  [[nodiscard]] Placed absent(std::string_view name, Scope scope) const {
    const auto& may_have = parties_.at(scope.party)->may_have;
    return {may_have && may_have(name) ? nullptr : undefined_tree(), scope};
  }

  Known value_of_operation(const syntax::Operation& operation, Scope scope) {
    const auto [first, second, third] = operation.operands;
    auto left = value_of({first, scope});
    if (operation.kind == Op::PARENTHESES_OP) return left;
    if (operation.kind == Op::TERNARY_OP && second != nullptr) return choice(left, second, third, scope);
    if (operation.kind == Op::TERNARY_OP)  // `a ?: b`
      return left && left->IsUndefinedValue() ? value_of({third, scope}) : left;

    const bool is_logical = operation.kind == Op::LOGICAL_AND_OP || operation.kind == Op::LOGICAL_OR_OP;
    const bool decisive = operation.kind == Op::LOGICAL_OR_OP;
    if (!left && !is_logical) return {};
    const bool left_decides = is_logical && truth_of(left) == decisive;
    auto right = second == nullptr || left_decides ? left : value_of({second, scope});
    if (!left && truth_of(right) == decisive) left = right;
    if (!left || !right) return {};
    classad::Value result;
    Op::Operate(operation.kind, *left, *right, result);
    return result;
  }

  Known choice(const Known& condition, const Tree* if_true, const Tree* if_false, Scope scope) {
    if (!condition || condition->IsUndefinedValue()) return condition;
    const auto truth = truth_of(condition);
    return truth ? value_of({*truth ? if_true : if_false, scope}) : error();
  }

  Known value_of_call(const classad::FunctionCall& call, Scope scope) {
    std::string name;
    std::vector<Tree*> arguments;
    call.GetComponents(name, arguments);
    const auto is = [&](std::string_view function, std::size_t count) {
      return arguments.size() == count && equal_ignoring_case(name, function);
    };
    if (is("time", 0)) return integer(now_);
    if (is("debug", 1)) return value_of({arguments[0], scope});
    if (is("ifThenElse", 3))
      return choice(value_of({arguments[0], scope}), arguments[1], arguments[2], scope);
    if (is("countMatches", 2) || is("evalInEachContext", 2))
      return in_each_ad(is("countMatches", 2), {arguments[0], scope}, resolve({arguments[1], scope}));

    const auto values = values_of(arguments, scope);
    if (!values) return {};
    auto steps = steps_left_;
    const auto value = library::call(name, *values, steps);
    return spend(steps_left_ - steps, scope) ? value : Known{};
  }

  /// Evaluates an expression inside each nested ad of a list, such as AvailableGPUs.
  Known in_each_ad(bool only_counts, Placed expression, Placed list) {
    if (const syntax::Reference named(*expression.tree); !named.name.empty()) {
      const auto defined = follow(named, expression.scope);
      if (defined.tree != undefined_tree()) expression = defined;
    }
    if (list.tree == undefined_tree()) return only_counts ? integer(0) : classad::Value();
    if (list.tree == nullptr || list.tree->GetKind() != Tree::EXPR_LIST_NODE) return {};

    std::vector<classad::Value> results;
    for (const auto* item : syntax::children_of(*list.tree)) {
      const auto [tree, scope] = resolve({item, list.scope});
      const auto* const nested = dynamic_cast<const classad::ClassAd*>(tree);
      auto result = nested != nullptr ? value_of({expression.tree, {scope.party, nested}})
                                      : value_of({tree, scope}).transform([](const classad::Value& other) {
                                          return other.IsUndefinedValue() ? other : error();
                                        });
      if (!result) return {};
      results.push_back(*result);
    }
    if (!only_counts) return library::list_of(results);
    return integer(std::ranges::count(results, std::optional(true), truth_of));
  }

  std::array<Party*, 2> parties_;
  UnixTime now_;
  Count steps_left_ = most_steps_in_a_clause;
  int depth_ = 0;
};

}  // namespace

std::optional<Value> evaluate(const RawAttribute& expression, Party& own, Party& target, UnixTime now) {
  return Evaluation(own, target, now).of(expression.tree()).transform(library::from_library);
}

}  // namespace glidepath
