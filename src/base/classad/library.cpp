#include "base/classad/library.hpp"

#include <mutex>

#include "base/classad/source_text.hpp"

namespace glidepath::library {
namespace {

void set_up() {
  classad::SetOldClassAdSemantics(true);  // Resolves MY.x and CurrentTime, as the daemons do.
  // The first call that is parsed fills the function table, so do that before adding to it.
  const std::unique_ptr<classad::ExprTree> warm_up(classad::ClassAdParser{}.ParseExpression("time()"));
  register_condor_functions();
}

}  // namespace

std::unique_ptr<classad::ExprTree> parse(std::string_view text) {
  static std::mutex mutex;
  static std::once_flag once;
  std::call_once(once, set_up);
  if (text.contains('\0') || is_too_deep(text)) return nullptr;
  const std::scoped_lock lock(mutex);
  return std::unique_ptr<classad::ExprTree>(
      classad::ClassAdParser{}.ParseExpression(std::string(text), true));
}

Value from_library(const classad::Value& value) {
  if (value.IsUndefinedValue()) return {};
  if (value.IsErrorValue()) return Value::Error{};
  if (bool flag = false; value.IsBooleanValue(flag)) return flag;
  if (long integer = 0; value.IsIntegerValue(integer)) return integer;
  if (double real = 0; value.IsRealValue(real)) return real;
  std::string text;
  if (value.IsStringValue(text)) return text;
  classad::ClassAdUnParser{}.Unparse(text, value);
  return Value::Source{text};
}

void insert(classad::ClassAd& ad, const std::string& name, const Value& value) {
  struct ToTree {
    using Literal = classad::Literal;
    classad::ExprTree* operator()(Value::Undefined) const { return Literal::MakeUndefined(); }
    classad::ExprTree* operator()(Value::Error) const { return Literal::MakeError(); }
    classad::ExprTree* operator()(bool flag) const { return Literal::MakeBool(flag); }
    classad::ExprTree* operator()(std::int64_t integer) const { return Literal::MakeInteger(integer); }
    classad::ExprTree* operator()(double real) const { return Literal::MakeReal(real); }
    classad::ExprTree* operator()(const std::string& text) const { return Literal::MakeString(text); }
    classad::ExprTree* operator()(const Value::Source& source) const {
      auto tree = parse_untrusted(source.text);
      return tree ? tree.release() : Literal::MakeError();
    }
  };
  // An empty name is the one thing that Insert refuses, and it would write the error string.
  if (!value.is_undefined() && !name.empty()) ad.Insert(name, std::visit(ToTree{}, value.variant()));
}

}  // namespace glidepath::library
