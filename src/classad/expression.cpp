#include "classad/expression.hpp"

#include "classad/library.hpp"

namespace glidepath {

struct Expression::Parsed {
  std::string text;
  std::unique_ptr<classad::ExprTree> tree;
  References references{};
};

namespace {

using classad::ExprTree;

struct Operation {
  classad::Operation::OpKind kind = classad::Operation::__NO_OP__;
  std::array<ExprTree*, 3> operands{};

  explicit Operation(const ExprTree& tree) {
    if (const auto* operation = dynamic_cast<const classad::Operation*>(&tree)) {
      operation->GetComponents(kind, operands[0], operands[1], operands[2]);
    }
  }
};

struct Reference {
  ExprTree* scope = nullptr;
  std::string name;  // Empty if the tree is not a reference.

  explicit Reference(const ExprTree& tree) {
    bool absolute = false;
    if (const auto* reference = dynamic_cast<const classad::AttributeReference*>(&tree)) {
      reference->GetComponents(scope, name, absolute);
    }
  }
};

/// Walks a tree, noting each attribute that it reads and the first reason to refuse it.
class Inspector {
 public:
  Expression::References found;
  std::string refusal;

  void visit(const ExprTree& tree) {
    std::vector<ExprTree*> children;
    if (const Reference reference(tree); !reference.name.empty()) {
      note(reference);
    } else if (const auto* call = dynamic_cast<const classad::FunctionCall*>(&tree)) {
      std::string name;
      call->GetComponents(name, children);
      if (!call->FunctionIsDefined()) refuse(fmt::format("unknown function '{}'", name));
      if (equal_ignoring_case(name, "eval"))
        refuse("eval() hides which attributes it needs; name them directly");
    } else if (const auto* list = dynamic_cast<const classad::ExprList*>(&tree)) {
      list->GetComponents(children);
    } else if (const auto* ad = dynamic_cast<const classad::ClassAd*>(&tree)) {
      for (const auto& attribute : *ad) children.push_back(attribute.second);
    } else {
      std::ranges::copy_if(Operation(tree).operands, std::back_inserter(children), std::identity{});
    }
    for (const auto* child : children) visit(*child);
  }

 private:
  AttributeNames* names_in(std::string_view scope) {
    if (equal_ignoring_case(scope, "job")) return &found.job;
    if (equal_ignoring_case(scope, "entry")) return &found.entry;
    if (equal_ignoring_case(scope, "MY")) return &found.own;
    if (equal_ignoring_case(scope, "TARGET")) return &found.target;
    return nullptr;
  }

  void note(const Reference& reference) {
    if (reference.scope == nullptr) {
      if (names_in(reference.name) != nullptr) {
        refuse(fmt::format("write {0}.Name: `{0}` alone or with [] hides which attributes it needs",
                           reference.name));
      } else if (!equal_ignoring_case(reference.name, "CurrentTime")) {
        found.own.insert(reference.name);
      }
    } else if (const Reference scope(*reference.scope);
               scope.scope == nullptr && names_in(scope.name) != nullptr) {
      if (!is_name(reference.name, "_")) refuse(fmt::format("'{}' is not an attribute name", reference.name));
      names_in(scope.name)->insert(reference.name);
    } else {
      visit(*reference.scope);
    }
  }

  void refuse(std::string reason) {
    if (refusal.empty()) refusal = std::move(reason);
  }
};

void collect_clauses(const ExprTree& tree, std::vector<Expression>& clauses) {
  const Operation operation(tree);
  if (operation.kind == classad::Operation::PARENTHESES_OP) {
    collect_clauses(*operation.operands[0], clauses);
  } else if (operation.kind == classad::Operation::LOGICAL_AND_OP) {
    collect_clauses(*operation.operands[0], clauses);
    collect_clauses(*operation.operands[1], clauses);
  } else {
    std::string text;
    classad::ClassAdUnParser{}.Unparse(text, &tree);
    if (auto clause = Expression::parse(text)) clauses.push_back(*std::move(clause));
  }
}

Verdict evaluate(const classad::ClassAd& scope, const ExprTree& tree) {
  classad::Value value;
  if (!scope.EvaluateExpr(&tree, value)) return Verdict::error;
  bool holds = false;
  if (!value.IsBooleanValueEquiv(holds) && !value.IsUndefinedValue()) return Verdict::error;
  return holds ? Verdict::yes : Verdict::no;
}

classad::ClassAd* add_child(classad::ClassAd& parent, const std::string& name) {
  auto* child = new classad::ClassAd;
  parent.Insert(name, child);
  return child;
}

}  // namespace

Operand::Operand(const Ad& ad) : ad_(std::make_shared<classad::ClassAd>()) {
  for (const auto& [name, value] : ad) library::insert(*ad_, name, value);
}

Result<Expression> Expression::parse(std::string_view text) {
  auto tree = library::parse(text);
  if (!tree) return fail("not a valid ClassAd expression: {}", trim(text));
  Inspector inspector;
  inspector.visit(*tree);
  if (!inspector.refusal.empty()) return std::unexpected(inspector.refusal);
  return Expression(
      std::make_shared<Parsed>(std::string(trim(text)), std::move(tree), std::move(inspector.found)));
}

Expression Expression::constant(bool value) { return parse(value ? "true" : "false").value(); }

Expression operator&&(const Expression& a, const Expression& b) {
  if (a.text() == "true") return b;
  if (b.text() == "true") return a;
  using classad::Operation;
  const auto enclosed = [](const Expression& expression) {
    return Operation::MakeOperation(Operation::PARENTHESES_OP, expression.parsed_->tree->Copy());
  };
  std::unique_ptr<ExprTree> tree(
      Operation::MakeOperation(Operation::LOGICAL_AND_OP, enclosed(a), enclosed(b)));
  Inspector inspector;
  inspector.visit(*tree);
  return Expression(std::make_shared<Expression::Parsed>(fmt::format("({}) && ({})", a.text(), b.text()),
                                                         std::move(tree), std::move(inspector.found)));
}

const std::string& Expression::text() const { return parsed_->text; }
const Expression::References& Expression::references() const { return parsed_->references; }

std::vector<Expression> Expression::clauses() const {
  std::vector<Expression> clauses;
  collect_clauses(*parsed_->tree, clauses);
  return clauses;
}

Verdict Expression::test(const Operand& ad) const { return evaluate(*ad.ad_, *parsed_->tree); }

Matcher::Matcher()
    : scope_(std::make_shared<classad::ClassAd>()),
      job_(add_child(*scope_, "job")),
      entry_(add_child(*scope_, "entry")) {}

Verdict Matcher::test(const Expression& match, const Operand& job, const Operand& entry) {
  job_->ChainToAd(job.ad_.get());
  entry_->ChainToAd(entry.ad_.get());
  const auto verdict = evaluate(*scope_, *match.parsed_->tree);
  job_->Unchain();
  entry_->Unchain();
  return verdict;
}

Result<Ad> parse_ad(std::string_view text) {
  const auto tree = library::parse(text);
  const auto* parsed = dynamic_cast<const classad::ClassAd*>(tree.get());
  if (parsed == nullptr) return fail("not a valid ClassAd");
  Ad ad;
  for (const auto& [name, expression] : *parsed) {
    classad::Value value;
    ad.set(name, parsed->EvaluateAttr(name, value) ? library::from_library(value) : Value::Error{});
  }
  return ad;
}

}  // namespace glidepath
