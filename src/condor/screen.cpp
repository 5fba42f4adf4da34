#include "condor/screen.hpp"

#include <fmt/ranges.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <ranges>

#include "condor/constraints.hpp"
#include "condor/diagnosis.hpp"

// The patterns write a quote as \x22, an apostrophe as \x27 and a backslash as \x5c, which mean the same in
// both ClassAd syntaxes.
//
// `unparse` prints the name of a function, and a name after a dot, without quoting it. So `'"'(A).'"'` reads
// like a string, and hides `A`. The patterns trust a quote only where no such name can have opened it.
namespace glidepath::condor {
namespace {

/// Limits on each level of references. With them, one ad takes a daemon or a tool milliseconds at most.
constexpr int most_levels = 8;
constexpr std::size_t longest_outside_strings = 2000;
constexpr std::size_t longest_referenced = 16000;
constexpr std::size_t longest_lookup = 6000;            // Enough for about 70 references.
constexpr std::size_t longest_lookup_of_words = 50000;  // About 500.

/// For when the ads that passed were too much for one reply.
constexpr std::size_t longest_of_too_many = 2000;

constexpr std::string_view keyword = "(?:true|false|undefined|error|is|isnt)";
constexpr std::string_view whole_ad = "(?:my|target|self|parent|root|toplevel)";

/// Functions whose work and result grow no faster than their arguments. A list that is made into a string
/// has its quotes escaped, which could double it at each step, so only `max` and `min` get any but constants.
constexpr std::string_view for_a_tool =
    R"([^\w\x27.={\x22\x5c/]++|/(?![/*])|\{[\d\s,]*+\}|m(?:ax|in)\(\s*+\{|)"
    R"((?:ifThenElse|isUndefined|strcat|string|int|real|floor|ceiling|round|quantize|pow|time|formatTime|)"
    R"(substr|toLower|toUpper|size|(?:stringListI?)?member)\()";
constexpr std::string_view for_a_daemon = R"([^\w\x27.=]++|\w++\()";

/// What HTCondor itself puts into most jobs. Knowing it saves following it.
struct Usual {
  std::string_view attribute;
  std::string_view test;  // Of `$`, which stands for the attribute's text.
  std::string_view reads;
};
constexpr std::array usual_expressions{
    Usual{"RequestMemory",
          R"x($=="ifThenElse(MemoryUsage isnt undefined,MemoryUsage,(ImageSize + 1023) / 1024)")x",
          "MemoryUsage ImageSize"},
    Usual{"MemoryUsage", R"x($=="((ResidentSetSize + 1023) / 1024)")x", "ResidentSetSize"},
    Usual{"RequestDisk", R"($=="DiskUsage")", "DiskUsage"},
    Usual{
        "RequestDisk",
        R"(size($)>40&&regexp("\AMAX\(\s*\{\s*1024,\s*\(TransferInputSizeMB \+ 1\) \* 1\.250*E\+00\s*\}\) \* 1024\z",$))",
        "TransferInputSizeMB"},
};

std::string unparsed(std::string_view attribute) { return fmt::format("unparse({})", attribute); }

/// The texts of all, as one string.
std::string text_of(const auto& attributes, std::string (*of_one)(std::string_view) = unparsed) {
  return fmt::format(R"(join(";","",{}))", fmt::join(attributes | std::views::transform(of_one), ","));
}

/// Its text, or for a usual expression the text of what that reads.
std::string unparsed_past_the_usual(std::string_view attribute) {
  auto text = unparsed(attribute);
  for (const auto& usual : usual_expressions | std::views::reverse) {
    if (!equal_ignoring_case(usual.attribute, attribute)) continue;
    text =
        fmt::format("({}?{}:{})", boost::replace_all_copy(std::string(usual.test), "$", unparsed(attribute)),
                    text_of(split(usual.reads, " "), unparsed_past_the_usual), text);
  }
  return text;
}

std::string has_only_constants(std::string_view text, std::size_t longest) {
  return fmt::format(
      R"(regexp("\A(?!.{{{}}}){}(?:\x22(?:[^\x22\x5c]++|\x5c.)*+\x22|[{{}},;\s]|-?\d[\d.]*+(?:E[-+]\d++)?|)"
      R"((?:true|false|undefined)\b)*+\z",{},"s"))",
      longest, hides_no_call, text);
}

/// Whether the tool could parse what the daemon would send. Evaluates none of it.
std::string parses(std::string_view attribute, std::string_view quote) {
  return fmt::format("eval(strcat({0}true?1:{0},unparse({1}),{0}+0{0}))=?=1", quote, attribute);
}

/// From one level of text to the next: the texts of the attributes that `names` finds in it, each as often as
/// it is named. That is undefined if there are none, and an error if one is not `fit`, or if its group is
/// empty. (A group that is unset would make the daemon leak.) Only such names get into what is evaluated, and
/// if that is cut short it does not parse.
std::string next_level(std::string_view text, std::string_view names, std::string_view fit,
                       std::size_t longest = longest_lookup) {
  return fmt::format(
      R"x(eval(substr(strcat("strcat(undefined",regexps("{}",{},"?:\"\",{}?unparse(\1):error,\";\"","gis"),")"),)x"
      R"x(0,{})?:"undefined"))x",
      names, text, fit, longest);
}

std::string is_short() { return fmt::format(R"(size(unparse(\1))<{})", longest_referenced); }

std::string any_name() { return fmt::format(R"(\b(?!{}\b)([a-z_]\w*+))", keyword); }

/// Finds the names in a text that has only what is `allowed`, and otherwise gives an empty group.
std::string names_among(std::string_view allowed) {
  // No nested ad, no other dot than a number's, and no name for a whole ad.
  return fmt::format(R"((?|\A().{{{},}}|\G(?:{}|\d++(?:\.\d++)?(?:E[-+]\d)?|(?<=[<>!])=|==|{}\b)*+)"
                     R"((?|(?!{}\b)([a-z_]\w*+)(?!\()|().+)))",
                     longest_outside_strings, allowed, keyword, whole_ad);
}

/// The same for a text with host names, versions and patterns in its strings, which cannot be told from the
/// rest. Every word counts as a name, unless it touches a quote, is called, or is the TARGET's. The second
/// group has the dot after it, if any. A nested ad, or a dot after a bracket, gives an empty group.
std::string words_in_any_text() {
  return fmt::format(R"((?|\A()().{{{0},}}|()()(?:[)\]}}]\.|\[\s|(?:\x27|\bmy\.){1}\b)|)"
                     R"(\b(?:target\.\w++(?!\.)|my\.|{1}\b)(*SKIP)(*F)|)"
                     R"((?<![\w\x22])(?|()(){2}\b(?!\x22)|([a-z_]\w*+)(?![(\x22])(\.?))))",
                     longest_value - 1, keyword, whole_ad);
}

/// Whether the references in `text` come to an end, with nothing on the way that is not `fit`.
std::string references_end(std::string text, std::string_view names, std::string_view fit,
                           std::size_t longest, std::size_t lookup) {
  for (int level = 0; level < most_levels; ++level) {
    // From the first doubtful place on, strings stay and are judged as expressions.
    const auto without_strings = fmt::format(
        R"(replaceAll("(?:\A(?=.{{{}}})|[a-z]\.)(*COMMIT)(*F)|\x22[^\x22\x5c(]*+(*COMMIT)\x22",{},"","is"))",
        longest, text);
    text = next_level(without_strings, names, fit, lookup);
  }
  return fmt::format("isUndefined({})", text);
}

/// One string with brackets and dots in it, which would reach nothing even if it were an expression.
std::string is_inert_string(std::string_view attribute) {
  return fmt::format(R"(regexp("\A\x22(?:[^\x22\x27[{{(]|(?<!\w)\()*+\x22\z",{0}) && )"
                     R"(size({0})<{1} && {2})",
                     unparsed(attribute), longest_outside_strings,
                     has_only_constants(next_level(unparsed(attribute), any_name(), is_short()) + R"(?:"")",
                                        longest_referenced));
}

}  // namespace

Screen Screen::after(const Failure& failure) const {
  auto next = *this;
  next.checks_syntax_ = true;
  if (was_too_large(failure)) next.longest_ = longest_of_too_many;
  return next;
}

Screen::Grammar Screen::only(std::string_view allowed) const {
  // A schedd takes only plain names for attributes, so there the name after a dot is what it seems.
  return {names_among(fmt::format("{}{}", allowed, daemon_ == For::schedd ? R"(|(?:my|target)\.)" : "")),
          is_short(), longest_lookup};
}

std::string Screen::passes(Attributes attributes, const Grammar& grammar, std::string_view condition) const {
  const auto text = text_of(attributes);
  auto test =
      fmt::format(R"({} || {}strcat(unparse(MY),unparse(TARGET))=="" && {})",
                  has_only_constants(text_of(attributes, unparsed_past_the_usual), longest_), condition,
                  references_end(text, grammar.names, grammar.fit, longest_, grammar.longest_lookup));
  if (!checks_syntax_) return fmt::format("(({}) =?= true)", test);

  test = fmt::format("({})", test);
  for (const auto& attribute : attributes) test += " && " + parses(attribute, "\"");
  // Constants may be longer than this can follow, and read nothing.
  return fmt::format(
      "(({} && ({} || {})) =?= true)", test, has_only_constants(text, longest_),
      references_end(text, grammar.names, parses(R"(\1)", R"(\")"), longest_, grammar.longest_lookup));
}

std::string Screen::can_evaluate(Attributes attributes) const {
  return passes(attributes, only(for_a_tool), "");
}

std::string Screen::can_send(Attributes attributes) const {
  // condor_q evaluates these two of its own accord, if it gets them.
  auto test = passes(attributes, only(for_a_daemon),
                     fmt::format("{} && {} && ", is_simple("JobStatus"), is_simple("JobUniverse")));
  if (attributes.size() > 1) return test;
  return fmt::format("({} || ({} && {}) =?= true)", test, is_inert_string(attributes.front()),
                     parses(attributes.front(), "\""));
}

std::string Screen::can_group_by(Attributes attributes) const {
  // A schedd evaluates a name that stands before a dot, so the job must lack it.
  const auto fit = fmt::format(R"(size(unparse(\1))<(\"\2\"==\"\"?{}:1))", longest_referenced);
  return passes(attributes, {words_in_any_text(), fit, longest_lookup_of_words},
                R"(!regexp("[^\d]",strcat(unparse(JobStatus),unparse(JobUniverse))) && )");
}

std::string Screen::is_oversized(Attributes attributes) {
  auto text = text_of(attributes);
  for (int level = 0; level < most_levels; ++level) {
    // Text that is too long is left as it is, and then gives an empty group.
    const auto shortened = fmt::format(
        R"(replace("\A(?!.{{{0}}})(.{{{1}}}).+",replaceAll("\A(?=.{{{0}}})(*COMMIT)(*F)|\x22[^\x22]*+\x22",{2},"","s"),"\1","s"))",
        longest_value - 1, longest_outside_strings, text);
    text = next_level(shortened, fmt::format(R"((?|\A().{{{},}}|{}))", longest_value - 1, any_name()),
                      is_short(), longest_value * 2);
  }
  return fmt::format("isError({})", text);
}

}  // namespace glidepath::condor
