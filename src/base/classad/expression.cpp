#include "base/classad/expression.hpp"

#include <ranges>

#include "base/classad/library.hpp"
#include "base/classad/source_text.hpp"
#include "base/classad/syntax.hpp"

namespace glidepath {

/// A whole expression, or a part that shares its tree. A part's text and references are worked out only
/// if they are asked for, or taking an expression apart would cost the square of its length.
struct Expression::Parsed {
  Parsed(std::shared_ptr<const classad::ExprTree> of, std::string written)
      : tree(std::move(of)), text(std::move(written)) {}

  std::shared_ptr<const classad::ExprTree> tree;
  mutable std::string text;
  mutable References references;
  mutable std::once_flag has_text, has_references;
};

namespace {

using namespace syntax;

constexpr int deepest = 5000;

std::unexpected<std::string> too_deep() {
  return fail(
      "the expression is too long: the limits are {} terms in a row, 900 nested choices and 200 nested "
      "brackets. For many names, use stringListMember",
      deepest);
}

/// Walks a tree, noting each attribute that it reads and the first reason to refuse it.
class Inspector {
 public:
  Expression::References found;
  std::string refusal;

  explicit Inspector(const ExprTree& root) {
    for (std::vector<std::pair<const ExprTree*, int>> left{{&root, 0}}; !left.empty();) {
      const auto [tree, depth] = left.back();
      left.pop_back();
      if (depth > deepest) refuse(too_deep().error());
      for (const auto* child : visit(*tree) | std::views::reverse) left.emplace_back(child, depth + 1);
    }
  }

 private:
  /// Returns the children that are still to be visited.
  std::vector<ExprTree*> visit(const ExprTree& tree) {
    if (const Reference reference(tree); !reference.name.empty() && note(reference)) return {};
    if (const auto* call = dynamic_cast<const classad::FunctionCall*>(&tree)) {
      std::string name;
      std::vector<ExprTree*> arguments;
      call->GetComponents(name, arguments);
      if (!call->FunctionIsDefined()) refuse(fmt::format("unknown function '{}'", name));
      if (equal_ignoring_case(name, "eval"))
        refuse("eval() hides which attributes it needs; name them directly");
      note_call(lower(name), arguments.size());
    }
    return children_of(tree);
  }

  AttributeNames* names_in(std::string_view scope) {
    if (equal_ignoring_case(scope, "job")) return &found.job;
    if (equal_ignoring_case(scope, "entry")) return &found.entry;
    if (equal_ignoring_case(scope, "slot")) return &found.slot;
    if (equal_ignoring_case(scope, "MY")) return &found.own;
    if (equal_ignoring_case(scope, "TARGET")) return &found.target;
    return nullptr;
  }

  /// False if its scope is an expression.
  bool note(const Reference& reference) {
    if (reference.scope == nullptr) {
      // An ad may well have an attribute named Slot.
      if (const auto* names = names_in(reference.name); names != nullptr && names != &found.slot) {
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
      return false;
    }
    return true;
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
  if (library::is_too_deep(text)) return too_deep();
  auto tree = library::parse(text);
  if (!tree) return fail("not a valid ClassAd expression: {}", trim(text));
  Inspector inspector(*tree);
  if (!inspector.refusal.empty()) return std::unexpected(inspector.refusal);
  const auto parsed = std::make_shared<Parsed>(std::move(tree), std::string(trim(text)));
  std::call_once(parsed->has_references, [&] { parsed->references = std::move(inspector.found); });
  return Expression(parsed);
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
  return Expression(
      std::make_shared<Expression::Parsed>(std::move(tree), fmt::format("({}) && ({})", a.text(), b.text())));
}

const std::string& Expression::text() const {
  std::call_once(parsed_->has_text, [&] {
    if (parsed_->text.empty()) parsed_->text = text_of(*parsed_->tree);
  });
  return parsed_->text;
}

const Expression::References& Expression::references() const {
  std::call_once(parsed_->has_references, [&] { parsed_->references = Inspector(*parsed_->tree).found; });
  return parsed_->references;
}

Expression Expression::part(const ExprTree& tree) const {
  return Expression(std::make_shared<Parsed>(std::shared_ptr<const ExprTree>(parsed_->tree, &tree), ""));
}

Expression::Outline Expression::outline() const {
  using enum classad::Operation::OpKind;
  const auto* tree = without_parentheses(parsed_->tree.get());
  Outline outline;
  std::vector<ExprTree*> operands;
  if (const auto* call = dynamic_cast<const classad::FunctionCall*>(tree)) {
    call->GetComponents(outline.operation, operands);
    outline.operation = lower(outline.operation);
  } else if (const Operation operation(*tree);
             operation.kind == LOGICAL_AND_OP || operation.kind == LOGICAL_OR_OP) {
    outline.operation = operation.kind == LOGICAL_AND_OP ? "&&" : "||";
    operands = operands_of_chain(operation);
  } else if (operation.kind == LOGICAL_NOT_OP || operation.kind == TERNARY_OP) {
    outline.operation = operation.kind == TERNARY_OP ? "?:" : "!";
    operands.assign(operation.operands.begin(), operation.operands.end());
  }
  std::erase(operands, nullptr);
  for (const auto* operand : operands) outline.operands.push_back(part(*operand));
  return outline;
}

Expression Expression::at(UnixTime now) const {
  if (!references().clock) return *this;
  const auto written = text_of(*parsed_->tree);
  std::string stopped;
  for (std::string_view rest = written; !rest.empty();) {
    const bool is_call = equal_ignoring_case(rest.substr(0, 6), "time()");
    const auto token = rest.substr(0, is_call ? 6 : library::token_length(rest));
    stopped +=
        is_call || equal_ignoring_case(token, "CurrentTime") ? std::to_string(now) : std::string(token);
    rest.remove_prefix(token.size());
  }
  return parse(stopped).value_or(*this);
}

std::vector<Expression> Expression::clauses() const {
  auto [operation, clauses] = outline();
  if (operation != "&&") clauses = {*this};
  for (auto& clause : clauses) {
    const auto* tree = clause.parsed_->tree.get();
    if (const auto* inner = without_parentheses(tree); inner != tree) clause = part(*inner);
  }
  return clauses;
}

Verdict Expression::test(const Operand& ad) const {
  return verdict_of(*ad.ad_, *parsed_->tree).value_or(Verdict::no);
}

Value Expression::evaluate(const Ad& ad) const {
  const Operand scope(ad);
  auto& entry = *add_child(*scope.ad_, "entry");
  for (const auto& [name, value] : ad) library::insert(entry, name, value);
  classad::Value value;
  return scope.ad_->EvaluateExpr(parsed_->tree.get(), value) ? library::from_library(value) : Value::Error{};
}

Matcher::Matcher()
    : scope_(std::make_shared<classad::ClassAd>()),
      job_(add_child(*scope_, "job")),
      entry_(add_child(*scope_, "entry")),
      slot_(add_child(*scope_, "slot")) {}

template <class Read>
auto Matcher::with_scope(const Operand& job, const Operand& entry, Read read) {
  job_->ChainToAd(job.ad_.get());
  entry_->ChainToAd(entry.ad_.get());
  slot_->ChainToAd(entry.ad_.get());
  auto result = read(*scope_);
  job_->Unchain();
  entry_->Unchain();
  slot_->Unchain();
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
