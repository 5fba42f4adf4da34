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
      note_call(lower(name), children.size());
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
      } else if (equal_ignoring_case(reference.name, "CurrentTime")) {
        found.clock = found.varies = true;
      } else {
        found.own.insert(reference.name);
      }
    } else if (const Reference scope(*reference.scope);
               scope.scope == nullptr && names_in(scope.name) != nullptr) {
      if (!is_name(reference.name, "_")) refuse(fmt::format("'{}' is not an attribute name", reference.name));
      found.varies |= equal_ignoring_case(reference.name, "CurrentTime");  // Every ad has it.
      names_in(scope.name)->insert(reference.name);
    } else {
      visit(*reference.scope);
    }
  }

  void note_call(std::string_view function, std::size_t arguments) {
    found.clock |= function == "time";
    // Any function with no arguments that is of use reads the clock.
    found.varies |= arguments == 0 || function == "random";
  }

  void refuse(std::string reason) {
    if (refusal.empty()) refusal = std::move(reason);
  }
};

std::string text_of(const ExprTree& tree) {
  std::string text;
  classad::ClassAdUnParser{}.Unparse(text, &tree);
  return text;
}

/// The length of the quoted text, the name with all its scopes, or the one character that starts `text`.
std::size_t token_length(std::string_view text) {
  std::size_t length = 1;
  if (text.starts_with('"') || text.starts_with('\'')) {
    while (length < text.size() && text[length] != text.front()) length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  const auto is_in_name = [&](std::size_t at) { return is_name(text.substr(at, 1), "_."); };
  while (is_in_name(0) && is_in_name(length)) ++length;
  return length;
}

std::optional<Verdict> verdict_of(const classad::ClassAd& scope, const ExprTree& tree) {
  classad::Value value;
  if (!scope.EvaluateExpr(&tree, value)) return Verdict::error;
  if (bool holds = false; value.IsBooleanValueEquiv(holds)) return holds ? Verdict::yes : Verdict::no;
  return value.IsUndefinedValue() ? std::nullopt : std::optional(Verdict::error);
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

Expression Expression::copy_of(const ExprTree& tree) {
  Inspector inspector;
  inspector.visit(tree);
  return Expression(std::make_shared<Parsed>(text_of(tree), std::unique_ptr<ExprTree>(tree.Copy()),
                                             std::move(inspector.found)));
}

Expression::Outline Expression::outline() const {
  using enum classad::Operation::OpKind;
  const ExprTree* tree = parsed_->tree.get();
  while (Operation(*tree).kind == PARENTHESES_OP) tree = Operation(*tree).operands[0];

  Outline outline;
  std::vector<ExprTree*> operands;
  if (const auto* call = dynamic_cast<const classad::FunctionCall*>(tree)) {
    call->GetComponents(outline.operation, operands);
    outline.operation = lower(outline.operation);
  } else {
    const Operation operation(*tree);
    if (operation.kind == LOGICAL_AND_OP) outline.operation = "&&";
    if (operation.kind == LOGICAL_OR_OP) outline.operation = "||";
    if (operation.kind == LOGICAL_NOT_OP) outline.operation = "!";
    if (operation.kind == TERNARY_OP) outline.operation = "?:";
    if (!outline.operation.empty()) operands.assign(operation.operands.begin(), operation.operands.end());
  }
  std::erase(operands, nullptr);
  for (const auto* operand : operands) outline.operands.push_back(copy_of(*operand));
  return outline;
}

Expression Expression::at(UnixTime now) const {
  if (!references().clock) return *this;
  const auto written = text_of(*parsed_->tree);
  std::string stopped;
  for (std::string_view rest = written; !rest.empty();) {
    const bool is_call = equal_ignoring_case(rest.substr(0, 6), "time()");
    const auto token = rest.substr(0, is_call ? 6 : token_length(rest));
    stopped +=
        is_call || equal_ignoring_case(token, "CurrentTime") ? std::to_string(now) : std::string(token);
    rest.remove_prefix(token.size());
  }
  return parse(stopped).value_or(*this);
}

std::vector<Expression> Expression::clauses() const {
  const auto [operation, operands] = outline();
  if (operation != "&&") {
    const Operation enclosing(*parsed_->tree);
    if (enclosing.kind != classad::Operation::PARENTHESES_OP) return {*this};
    return copy_of(*enclosing.operands[0]).clauses();
  }
  auto clauses = operands.front().clauses();
  std::ranges::move(operands.back().clauses(), std::back_inserter(clauses));
  return clauses;
}

Verdict Expression::test(const Operand& ad) const {
  return verdict_of(*ad.ad_, *parsed_->tree).value_or(Verdict::no);
}

Matcher::Matcher()
    : scope_(std::make_shared<classad::ClassAd>()),
      job_(add_child(*scope_, "job")),
      entry_(add_child(*scope_, "entry")) {}

template <class Read>
auto Matcher::with_scope(const Operand& job, const Operand& entry, Read read) {
  job_->ChainToAd(job.ad_.get());
  entry_->ChainToAd(entry.ad_.get());
  auto result = read(*scope_);
  job_->Unchain();
  entry_->Unchain();
  return result;
}

Verdict Matcher::test(const Expression& match, const Operand& job, const Operand& entry) {
  return test_strictly(match, job, entry).value_or(Verdict::no);
}

std::optional<Verdict> Matcher::test_strictly(const Expression& match, const Operand& job,
                                              const Operand& entry) {
  return with_scope(job, entry,
                    [&](const classad::ClassAd& scope) { return verdict_of(scope, *match.parsed_->tree); });
}

Value Matcher::evaluate(const Expression& expression, const Operand& job, const Operand& entry) {
  return with_scope(job, entry, [&](const classad::ClassAd& scope) {
    classad::Value value;
    return scope.EvaluateExpr(expression.parsed_->tree.get(), value) ? library::from_library(value)
                                                                     : Value::Error{};
  });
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
