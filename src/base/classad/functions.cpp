// The functions of HTCondor's own library that pool configurations use, with the same results.

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "base/classad/library.hpp"
#include "base/classad/string_list.hpp"

namespace glidepath::library {
namespace {

using classad::ArgumentList;
using classad::EvalState;

struct Strings {
  std::vector<std::string> values;
  int undefined = 0;  // Each of those reads as "".

  [[nodiscard]] std::vector<std::string_view> items(std::size_t list) const {
    return items_of(values[list], list + 1 < values.size() ? values[list + 1].c_str() : usual_separators);
  }
};

/// Nothing if the count is wrong, or an argument is neither a string nor undefined.
std::optional<Strings> strings(const ArgumentList& arguments, EvalState& state, std::size_t least,
                               std::size_t most) {
  if (arguments.size() < least || arguments.size() > most) return std::nullopt;
  Strings result;
  for (const auto* argument : arguments) {
    classad::Value value;
    if (!argument->Evaluate(state, value)) return std::nullopt;
    if (!value.IsStringValue(result.values.emplace_back()) && !value.IsUndefinedValue()) return std::nullopt;
    result.undefined += value.IsUndefinedValue() ? 1 : 0;
  }
  return result;
}

void set_list(classad::Value& result, const std::vector<std::string_view>& items) {
  const auto list = std::make_shared<classad::ExprList>();
  for (const auto item : items) list->push_back(classad::Literal::MakeString(std::string(item)));
  result.SetListValue(list);
}

bool list_member(const char* name, const ArgumentList& arguments, EvalState& state, classad::Value& result) {
  result.SetErrorValue();
  if (const auto given = strings(arguments, state, 2, 3)) {
    const bool exact = equal_ignoring_case(name, "stringListMember");
    result.SetBooleanValue(std::ranges::any_of(given->items(1), [&](std::string_view item) {
      return exact ? item == given->values[0] : equal_ignoring_case(item, given->values[0]);
    }));
    if (given->undefined > 1) result.SetUndefinedValue();
  }
  return true;
}

bool list_size(const char*, const ArgumentList& arguments, EvalState& state, classad::Value& result) {
  result.SetErrorValue();
  if (const auto given = strings(arguments, state, 1, 2); given && given->undefined == 0) {
    result.SetIntegerValue(std::ssize(given->items(0)));
  }
  return true;
}

bool split_list(const char*, const ArgumentList& arguments, EvalState& state, classad::Value& result) {
  result.SetErrorValue();
  if (const auto given = strings(arguments, state, 1, 2); given && given->undefined == 0) {
    set_list(result, pieces_of(given->values[0], given->values.size() > 1 ? given->values[1] : ", \t"));
  }
  return true;
}

bool split_at_sign(const char* name, const ArgumentList& arguments, EvalState& state,
                   classad::Value& result) {
  result.SetErrorValue();
  if (const auto given = strings(arguments, state, 1, 1); given && given->undefined == 0) {
    const std::string_view user = given->values[0];
    const auto at = user.find('@');
    if (at != std::string_view::npos) {
      set_list(result, {user.substr(0, at), user.substr(at + 1)});
    } else {
      equal_ignoring_case(name, "splitSlotName") ? set_list(result, {"", user})
                                                 : set_list(result, {user, ""});
    }
  }
  return true;
}

bool list_subset(const char* name, const ArgumentList& arguments, EvalState& state, classad::Value& result) {
  result.SetErrorValue();
  auto given = strings(arguments, state, 2, 3);
  if (!given) return true;
  if (equal_ignoring_case(name, "stringListISubsetMatch")) {
    for (const std::size_t list : {0, 1}) given->values[list] = lower(given->values[list]);
  }
  const auto all = given->items(1);
  const std::set<std::string_view> members(all.begin(), all.end());
  const auto some =
      items_of(given->values[0], given->values.size() > 2 ? given->values[2].c_str() : usual_separators);
  result.SetBooleanValue(
      std::ranges::all_of(some, [&](std::string_view item) { return members.contains(item); }));
  if (given->undefined > 1) result.SetUndefinedValue();
  return true;
}

}  // namespace

void register_condor_functions() {
  const auto add = [](std::string name, classad::ClassAdFunc function) {
    classad::FunctionCall::RegisterFunction(name, function);
  };
  add("stringListMember", list_member);
  add("stringListIMember", list_member);
  add("stringListSize", list_size);
  add("split", split_list);
  add("splitUserName", split_at_sign);
  add("splitSlotName", split_at_sign);
  add("stringListSubsetMatch", list_subset);
  add("stringListISubsetMatch", list_subset);
}

bool takes_linear_time(const std::string& function) {
  // clang-format off
  static const std::set<std::string, LessIgnoringCase> linear{
    "absTime", "allCompare", "anyCompare", "avg", "bool", "ceil", "ceiling", "floor", "formatTime",
    "identicalMember", "ifThenElse", "int", "isBoolean", "isClassAd", "isError", "isInteger", "isList", "isReal",
    "isString", "isUndefined", "log", "max", "member", "min", "pow", "quantize", "random", "real", "relTime", "round",
    "size", "split", "splitSlotName", "splitUserName", "strcat", "strcmp", "stricmp", "string", "stringListIMember",
    "stringListISubsetMatch", "stringListMember", "stringListSize", "stringListSubsetMatch", "substr", "sum", "time",
    "toLower", "toUpper", "version_in_range", "versionCmp", "versionEQ", "versionGE", "versionGT", "versionLE",
    "versionLT",
  };
  // clang-format on
  return linear.contains(function);
}

}  // namespace glidepath::library
