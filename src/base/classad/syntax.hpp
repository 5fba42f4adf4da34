#pragma once

#include <classad/classad_distribution.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

/// Takes libclassad's parse trees apart.
namespace glidepath::syntax {

using classad::ExprTree;

struct Operation {
  classad::Operation::OpKind kind = classad::Operation::__NO_OP__;  // If the tree is not an operation.
  std::array<ExprTree*, 3> operands{};

  explicit Operation(const ExprTree& tree);
};

struct Reference {
  ExprTree* scope = nullptr;
  std::string name;  // Empty if the tree is not a reference.
  bool absolute = false;

  explicit Reference(const ExprTree& tree);

  /// Whether it is written as `ad.name`.
  [[nodiscard]] bool is_in(std::string_view ad) const;
};

std::string text_of(const ExprTree& tree);
const ExprTree* without_parentheses(const ExprTree* tree);
std::vector<ExprTree*> children_of(const ExprTree& tree);

/// The operands of a chain of one operator, from left to right, however it is bracketed.
std::vector<ExprTree*> operands_of_chain(const Operation& chain);

}  // namespace glidepath::syntax
