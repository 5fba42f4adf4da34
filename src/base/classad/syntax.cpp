#include "base/classad/syntax.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace glidepath::syntax {

Operation::Operation(const ExprTree& tree) {
  if (tree.GetKind() == ExprTree::OP_NODE)
    static_cast<const classad::Operation&>(tree).GetComponents(kind, operands[0], operands[1], operands[2]);
}

Reference::Reference(const ExprTree& tree) {
  if (tree.GetKind() == ExprTree::ATTRREF_NODE)
    static_cast<const classad::AttributeReference&>(tree).GetComponents(scope, name, absolute);
}

bool Reference::is_in(std::string_view ad) const {
  if (scope == nullptr) return false;
  const Reference outer(*scope);
  return outer.scope == nullptr && equal_ignoring_case(outer.name, ad);
}

std::string text_of(const ExprTree& tree) {
  std::string text;
  classad::ClassAdUnParser{}.Unparse(text, &tree);
  return text;
}

const ExprTree* without_parentheses(const ExprTree* tree) {
  while (Operation(*tree).kind == classad::Operation::PARENTHESES_OP) tree = Operation(*tree).operands[0];
  return tree;
}

std::vector<ExprTree*> children_of(const ExprTree& tree) {
  std::vector<ExprTree*> children;
  if (const Reference reference(tree); reference.scope != nullptr) {
    children.push_back(reference.scope);
  } else if (const auto* call = dynamic_cast<const classad::FunctionCall*>(&tree)) {
    std::string name;
    call->GetComponents(name, children);
  } else if (const auto* list = dynamic_cast<const classad::ExprList*>(&tree)) {
    list->GetComponents(children);
  } else if (const auto* ad = dynamic_cast<const classad::ClassAd*>(&tree)) {
    for (const auto& attribute : *ad) children.push_back(attribute.second);
  } else {
    std::ranges::copy_if(Operation(tree).operands, std::back_inserter(children), std::identity{});
  }
  return children;
}

std::vector<ExprTree*> operands_of_chain(const Operation& chain) {
  std::vector<ExprTree*> operands;
  for (std::vector left{chain.operands[1], chain.operands[0]}; !left.empty();) {
    auto* const next = left.back();
    left.pop_back();
    if (const Operation inner(*without_parentheses(next)); inner.kind == chain.kind) {
      left.insert(left.end(), {inner.operands[1], inner.operands[0]});
    } else {
      operands.push_back(next);
    }
  }
  return operands;
}

}  // namespace glidepath::syntax
