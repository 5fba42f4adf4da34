#include "base/classad/evaluator.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <random>

#include "base/classad/library.hpp"

using namespace glidepath;

namespace {

constexpr std::string_view evaluated_job =
    R"([Owner = "ann"; Hours = 2; Sites = "A, B"; Both = 1; Wants = Capability > 7;
  Loop = Loop + 1; Reads = TARGET.Cpus * 2; Semi = "a;b]"])";
constexpr std::string_view evaluated_slot =
    R"([Cpus = 4; Site = "B"; Both = 2; Likes = Owner == "ann" && MY.Cpus > 0;
  Free = {GPUs_a, GPUs_b, GPUs_gone}; GPUs_a = [Capability = 8.0; Name = "A100"]; GPUs_b = [Capability = 6.1];
  Version = "$CondorVersion: 23.9.6 2024-08-08 $"; Methods = "http,osdf"])";

/// As the job's, and as a literal.
std::string evaluated(std::string_view expression, bool slot_is_partial = false) {
  const auto job = RawAd::parse(evaluated_job).value();
  const auto slot = RawAd::parse(evaluated_slot).value();
  Party own{&job};
  Party target{&slot, [&](std::string_view) { return slot_is_partial; }};
  const auto value = evaluate({"X", expression}, own, target, 1000);
  CHECK(own.steps + target.steps <= most_steps_in_a_clause);
  return value ? value->literal() : "unknown";
}

std::string random_expression(std::mt19937& random, int depth) {
  const auto any = [&](const auto& choices) { return std::string(choices.at(random() % choices.size())); };
  static constexpr std::array leaves{
      "1",      "0",         "2.5",   "true",    "false",          "undefined",         "error",
      R"("b")", R"("A, B")", "Cpus",  "MY.Cpus", "Both",           "TARGET.Both",       "Sites",
      "Site",   "Likes",     "Reads", "Nothing", "TARGET.Nothing", "GPUs_a.Capability", R"({1, "B"})"};
  static constexpr std::array operators{
      "&&", "&&", "||", "||", "==", "=?=", "=!=", "<", ">=", "+", "/", "%", "?:"};
  static constexpr std::array forms{"!{0}",
                                    "-{0}",
                                    "({0} ? {1} : {2})",
                                    "ifThenElse({0}, {1}, {2})",
                                    "isUndefined({0})",
                                    "stringListMember({0}, {1})",
                                    "regexp({0}, {1})",
                                    "member({0}, {1})",
                                    "strcat({0}, {1})",
                                    "size({0})",
                                    "max({0})",
                                    "split(Sites)[{0}]",
                                    "int({0})",
                                    "regexpMember({0}, {1})"};
  if (depth == 0) return any(leaves);
  std::array<std::string, 3> parts;
  for (auto& part : parts)
    part = random_expression(random, static_cast<int>(random() % static_cast<unsigned>(depth)));
  if (random() % 2 == 0) return fmt::format("({} {} {})", parts[0], any(operators), parts[1]);
  return '(' + fmt::format(fmt::runtime(any(forms)), parts[0], parts[1], parts[2]) + ')';
}

}  // namespace

TEST_CASE("evaluator: it agrees with libclassad's matchmaking on random expressions") {
  const auto ad_of = [](std::string_view text) {
    return dynamic_cast<classad::ClassAd*>(library::parse(text).release());
  };
  auto* const job = ad_of(evaluated_job);
  const classad::MatchClassAd owner(job, ad_of(evaluated_slot));
  std::mt19937 random(1);
  int compared = 0;
  for (int round = 0; round < 4000; ++round) {
    const auto expression = random_expression(random, 3);
    const auto ours = evaluated(expression);
    job->Insert("X", library::parse(expression).release());
    classad::Value theirs;
    if (!job->EvaluateAttr("X", theirs) || theirs.IsListValue()) continue;
    CHECK_MESSAGE(ours == library::from_library(theirs).literal(), expression);
    ++compared;
  }
  CHECK(compared > 3000);
}

TEST_CASE("evaluator: it has the functions that real jobs use") {
  for (const auto& [expression, value] : std::initializer_list<std::pair<const char*, const char*>>{
           {"countMatches(MY.Wants, TARGET.Free)", "1"},
           {"countMatches(Capability > Hours, Free)", "2"},
           {"countMatches(MY.Wants, TARGET.Nothing)", "0"},
           {"evalInEachContext(Capability, Free)[1]", "6.1"},
           {R"(versionGE(split(TARGET.Version)[1], "23.9.0"))", "true"},
           {R"(stringListSubsetMatch("osdf", Methods) && !stringListSubsetMatch("osdf,s3", Methods))",
            "true"},
           {R"(stringListISubsetMatch("OSDF", Methods))", "true"},
           {R"(stringList_regexpMember("^OS", Methods, ",", "i"))", "true"},
           {R"(stringListsIntersect(Sites, "B,C"))", "true"},
           {R"(splitSlotName("node")[1])", R"("node")"},
           {R"x(regexps("(\\d+)\\.", Version, "\\1"))x", R"("23")"},
           {R"(regexp("^(a|n)+$", Owner))", "true"},
           {R"(regexp("(", Owner))", "error"},
           {"time() + CurrentTime", "2000"},
           {"Semi", R"("a;b]")"},
       })
    CHECK_MESSAGE(evaluated(expression) == value, std::string(expression));
}

TEST_CASE("evaluator: what a partial ad lacks is unknown, unless the rest decides") {
  for (const auto* expression :
       {"TARGET.Nothing =?= true", "isUndefined(Nothing)", "Nothing ?: 1", "Nothing && true"})
    CHECK_MESSAGE(evaluated(expression, true) == "unknown", std::string(expression));
  CHECK(evaluated("Nothing && Cpus > 9", true) == "false");
  CHECK(evaluated("Nothing || Cpus > 1", true) == "true");
  CHECK(evaluated("MY.Nothing =?= undefined", true) == "true");
}

TEST_CASE("evaluator: an expression that is costly, or cannot be repeated, is unknown") {
  std::string sums = "[a0 = 2";
  std::string strings = R"([a0 = "xx")";
  for (int i = 1; i <= 50; ++i) {
    sums += fmt::format("; a{0} = a{1} + a{1}", i, i - 1);
    strings += fmt::format("; a{0} = join(a{1}, {{a{1}, 1, 2, 3, 4, 5, 6, 7, 8, 9}})", i, i - 1);
  }
  const auto letters = std::string(40, 'a');
  for (const auto& expression : {sums + "].a50", strings + "].a50", std::string("Loop"),
                                 fmt::format(R"(regexp("(a+)+$", "{}b"))", letters),
                                 fmt::format(R"(regexp("a*a*a*a*[bc]", "{}"))", std::string(30000, 'a')),
                                 std::string("random(2) == 0"), std::string(R"(eval("1"))"),
                                 std::string(R"(userMap("a", "b"))"), std::string(R"(TARGET["Cpus"])"),
                                 std::string(300, '(') + '1' + std::string(300, ')'), std::string("1 +")})
    CHECK_MESSAGE(evaluated(expression) == "unknown", expression.substr(0, 50));

  for (const auto* trap :
       {"quantize(-9223372036854775807 - 1, -1)", "quantize(1, 0)", "(-9223372036854775807 - 1) / -1",
        R"(substr("a", -9223372036854775807, 9223372036854775807))", R"(formatTime(1e300, "%c"))"})
    CHECK_FALSE(evaluated(trap).empty());
}
