#include "base/classad/calls.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <memory>

#include "base/classad/library.hpp"
#include "base/classad/string_list.hpp"

namespace glidepath::library {
namespace {

constexpr Count bytes_in_a_step = 16;
constexpr Count steps_for_a_call = 5;

/// Empty for all but a string.
std::string_view string_in(const classad::Value& value) {
  const char* text = "";
  value.IsStringValue(text);
  return text;
}

std::vector<classad::Value> items_in(const classad::Value& value) {
  std::vector<classad::Value> items;
  if (const classad::ExprList* list = nullptr; value.IsListValue(list)) {
    for (const auto* item : *list) item->Evaluate(items.emplace_back());
  }
  return items;
}

/// Null for a nested list.
classad::ExprTree* tree_of_item(const classad::Value& value) {
  return value.IsListValue() ? nullptr : classad::Literal::MakeLiteral(value);
}

/// Tries a regular expression under a limit, which libclassad has no way to set.
class PatternTrial {
 public:
  PatternTrial(std::string_view pattern, std::string_view options, Count& steps) : steps_(steps) {
    std::uint32_t flags = PCRE2_AUTO_CALLOUT;
    for (const auto [letter, flag] : {std::pair('i', PCRE2_CASELESS), std::pair('m', PCRE2_MULTILINE),
                                      std::pair('s', PCRE2_DOTALL), std::pair('x', PCRE2_EXTENDED)})
      flags |= options.contains(letter) ? flag : 0;
    PCRE2_SIZE size = 0;
    code_.reset(pcre2_compile(as_units(pattern), pattern.size(), flags, &status_, &size, nullptr));
    size = 0;
    if (code_) pcre2_pattern_info(code_.get(), PCRE2_INFO_SIZE, &size);
    steps_ -= static_cast<Count>(pattern.size() + size) / bytes_in_a_step;
    pcre2_set_callout(context_.get(), on_item, this);
    pcre2_set_heap_limit(context_.get(), 1024);
  }

  /// Whether libclassad can be left to apply it to `text`. It also refuses a faulty pattern quickly.
  bool is_cheap_for(std::string_view text) {
    if (!code_) return status_ != PCRE2_ERROR_PATTERN_TOO_LARGE;
    const auto found =
        pcre2_match(code_.get(), as_units(text), text.size(), 0, 0, data_.get(), context_.get());
    return found >= 0 || found == PCRE2_ERROR_NOMATCH;
  }

 private:
  static PCRE2_SPTR as_units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

  /// Runs before each item of the pattern, and one item may scan the whole text.
  static int on_item(pcre2_callout_block* block, void* trial) {
    constexpr std::size_t work_in_a_step = 1024;
    constexpr std::size_t work_for_an_item = 200;
    auto& self = *static_cast<PatternTrial*>(trial);
    self.work_ += work_for_an_item + block->subject_length;
    self.steps_ -= static_cast<Count>(self.work_ / work_in_a_step);
    self.work_ %= work_in_a_step;
    return self.steps_ < 0 ? PCRE2_ERROR_CALLOUT : 0;
  }

  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  Count& steps_;
  std::size_t work_ = 0;
  int status_ = 0;
  Owned<pcre2_code> code_{nullptr, pcre2_code_free};
  Owned<pcre2_match_context> context_{pcre2_match_context_create(nullptr), pcre2_match_context_free};
  Owned<pcre2_match_data> data_{pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
};

/// libclassad compiles the pattern anew for each text.
bool can_afford_pattern(std::string_view pattern, std::span<const classad::Value> texts,
                        std::string_view options, Count& steps) {
  return !options.contains('g') && std::ranges::all_of(texts, [&](const classad::Value& text) {
    return PatternTrial(pattern, options, steps).is_cheap_for(string_in(text)) && steps >= 0;
  });
}

bool can_afford(const std::string& function, std::span<const classad::Value> arguments, Count& steps) {
  // Without arguments, some functions read the clock. A replay could not repeat that, or a random number.
  if (arguments.empty() || equal_ignoring_case(function, "random")) return false;
  steps -= steps_for_a_call;
  if (takes_linear_time(function)) return true;

  const auto is = [&](std::string_view name) { return equal_ignoring_case(function, name); };
  const auto text = [&](std::size_t i) { return i < arguments.size() ? string_in(arguments[i]) : ""; };
  if (is("join") || is("stringListsIntersect")) {
    Count others = 0;
    for (const auto& each : arguments.subspan(1)) others += 1 + steps_to_read(each);
    return (steps -= steps_to_read(arguments[0]) * others) >= 0;
  }
  if (arguments.size() < 2) return false;
  if (is("regexp")) return can_afford_pattern(text(0), arguments.subspan(1, 1), text(2), steps);
  if (is("regexpMember")) return can_afford_pattern(text(0), items_in(arguments[1]), text(2), steps);
  if (is("regexps") || is("replace")) {
    steps -= std::ranges::count(text(2), '\\') * steps_to_read(arguments[1]);
    return can_afford_pattern(text(0), arguments.subspan(1, 1), text(3), steps);
  }
  return false;
}

/// HTCondor's stringList_regexpMember(pattern, list, separators, options), by way of regexpMember.
std::optional<classad::Value> any_item_matches(std::span<const classad::Value> arguments, Count& steps) {
  classad::Value result;
  if (arguments.size() < 2 || arguments.size() > 4 ||
      !std::ranges::all_of(arguments, [](const auto& each) { return each.IsStringValue(); })) {
    result.SetErrorValue();
    return result;
  }
  std::vector<classad::Value> items;
  for (const auto item :
       items_of(string_in(arguments[1]), arguments.size() > 2 ? string_in(arguments[2]) : ", "))
    items.emplace_back().SetStringValue(std::string(item));
  if (items.empty()) return result;
  std::vector rewritten{arguments[0], list_of(items).value_or(result)};
  if (arguments.size() > 3) rewritten.push_back(arguments[3]);
  return call("regexpMember", rewritten, steps);
}

}  // namespace

Count steps_to_read(const classad::Value& value) {
  auto steps = std::ssize(string_in(value)) / bytes_in_a_step;
  for (const auto& item : items_in(value)) steps += 1 + steps_to_read(item);
  return steps;
}

std::optional<classad::Value> list_of(std::span<const classad::Value> items) {
  const auto list = std::make_shared<classad::ExprList>();
  for (const auto& item : items) {
    auto* const tree = tree_of_item(item);
    if (tree == nullptr) return std::nullopt;
    list->push_back(tree);
  }
  classad::Value value;
  value.SetListValue(list);
  return value;
}

std::optional<classad::Value> call(const std::string& function, std::span<const classad::Value> arguments,
                                   Count& steps) {
  if (equal_ignoring_case(function, "stringList_regexpMember")) return any_item_matches(arguments, steps);
  if (!can_afford(function, arguments, steps)) return std::nullopt;
  std::vector<classad::ExprTree*> trees;
  for (const auto& argument : arguments) {
    const classad::ExprList* list = nullptr;
    trees.push_back(argument.IsListValue(list) ? list->Copy() : tree_of_item(argument));
  }
  const std::unique_ptr<classad::ExprTree> tree(classad::FunctionCall::MakeFunctionCall(function, trees));
  classad::EvalState state;
  classad::Value result;
  if (!tree->Evaluate(state, result) || result.IsClassAdValue()) return std::nullopt;
  // A list may point into the call, which is about to go.
  return result.IsListValue() ? list_of(items_in(result)) : result;
}

}  // namespace glidepath::library
