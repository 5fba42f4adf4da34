#include "config/needed_attributes.hpp"

#include <array>

#include "base/classad/library.hpp"

namespace glidepath::config {
namespace {

using classad::ExprTree;
using Op = classad::Operation;

/// An operation or a call, parentheses aside.
struct Node {
  const ExprTree* tree;
  Op::OpKind kind = Op::__NO_OP__;
  std::string function;  // In lower case.
  std::vector<ExprTree*> operands;

  explicit Node(const ExprTree& root) : tree(&root) {
    while (const auto* operation = dynamic_cast<const Op*>(tree)) {
      std::array<ExprTree*, 3> parts{};
      operation->GetComponents(kind, parts[0], parts[1], parts[2]);
      if (kind != Op::PARENTHESES_OP) {
        std::ranges::copy_if(parts, std::back_inserter(operands), std::identity{});
        return;
      }
      tree = parts[0];
    }
    if (const auto* call = dynamic_cast<const classad::FunctionCall*>(tree))
      call->GetComponents(function, operands);
    if (const auto* list = dynamic_cast<const classad::ExprList*>(tree)) list->GetComponents(operands);
    function = lower(function);
  }

  /// X, if this is `<wanted>.X`. With no `wanted`, if it is `X` or `MY.X`.
  [[nodiscard]] std::optional<std::string> attribute(std::string_view wanted) const {
    ExprTree* scope = nullptr;
    std::string name;
    std::string scope_name;
    bool absolute = false;
    const auto* reference = dynamic_cast<const classad::AttributeReference*>(tree);
    if (reference == nullptr) return std::nullopt;
    reference->GetComponents(scope, name, absolute);
    reference = dynamic_cast<const classad::AttributeReference*>(scope);
    if (reference != nullptr) reference->GetComponents(scope, scope_name, absolute);
    if (equal_ignoring_case(scope_name, "MY")) scope_name.clear();
    return equal_ignoring_case(scope_name, wanted) ? std::optional(name) : std::nullopt;
  }

  /// X, if this is `isUndefined(<scope>.X)` or `<scope>.X =?= undefined`.
  [[nodiscard]] std::optional<std::string> tested_for_absence(std::string_view scope) const {
    const bool is_test = (function == "isundefined" && operands.size() == 1) ||
                         (kind == Op::META_EQUAL_OP && operands[1]->GetKind() == ExprTree::UNDEFINED_LITERAL);
    return is_test ? Node(*operands[0]).attribute(scope) : std::nullopt;
  }

  [[nodiscard]] bool tolerates_undefined(std::size_t operand) const {
    const bool has_default = kind == Op::TERNARY_OP && operands.size() == 2 && operand == 0;  // `a ?: b`
    return has_default || kind == Op::META_EQUAL_OP || kind == Op::META_NOT_EQUAL_OP;
  }
};

/// What a node needs, and the attributes whose absence alone makes it true.
struct Needs {
  AttributeNames needed{};
  AttributeNames true_without{};
};

Needs needs_of(const Node& node, std::string_view scope) {
  if (const auto name = node.attribute(scope)) return {.needed = {*name}};
  // By itself, as in `!isUndefined(entry.X) && ...`, the test shuts out the entries that lack it.
  if (const auto name = node.tested_for_absence(scope)) return {.needed = {*name}, .true_without = {*name}};
  const bool is_choice = node.kind == Op::TERNARY_OP || node.function == "ifthenelse";
  Needs needs;
  AttributeNames provided_for;
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const Node operand(*node.operands[i]);
    if (node.tolerates_undefined(i) && operand.attribute(scope)) continue;
    auto part = needs_of(operand, scope);
    if (node.kind == Op::LOGICAL_OR_OP || (is_choice && i == 0)) provided_for.merge(part.true_without);
    if (i == 0) needs.needed.swap(part.needed);  // A long chain leans left, so this keeps the work linear.
    needs.needed.merge(part.needed);
  }
  for (const auto& name : provided_for) needs.needed.erase(name);
  if (node.kind == Op::LOGICAL_OR_OP) needs.true_without = std::move(provided_for);
  return needs;
}

AttributeNames needed_in(const Expression& expression, std::string_view scope, const AttributeNames& read) {
  const auto tree = library::parse(expression.text());
  return tree ? needs_of(Node(*tree), scope).needed : read;
}

}  // namespace

AttributeNames needed_of_entries(const Expression& match) {
  return needed_in(match, "entry", match.references().entry);
}

AttributeNames needed_to_match(const Expression& match) {
  return needed_in(match, "job", match.references().job);
}

AttributeNames needed_to_select(const Expression& jobs) { return needed_in(jobs, "", jobs.references().own); }

}  // namespace glidepath::config
