#include <doctest/doctest.h>

#include <random>

#include "base/classad/expression.hpp"
#include "base/classad/untrusted.hpp"
#include "publish/ad_text.hpp"
#include "support/pool_fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

Verdict verdict(const std::string& text, const std::string& attributes = "") {
  return Expression::parse(text).value().test(ad_from(attributes));
}

std::string repeated(std::string_view piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

/// `a0` to `aN`, each made of the one before as `form` says.
std::string chain(std::string_view first, std::string_view form, int length) {
  auto text = fmt::format("a0 = {}; ", first);
  for (int i = 1; i <= length; ++i)
    text += fmt::format("a{} = {}; ", i, fmt::format(fmt::runtime(form), fmt::format("a{}", i - 1)));
  return text;
}

}  // namespace

TEST_CASE("HTCondor's list functions behave as in its daemons") {
  CHECK(verdict(R"(stringListMember("b", "a, b c"))") == Verdict::yes);
  CHECK(verdict(R"(STRINGLISTMEMBER("B", "a,b"))") == Verdict::no);
  CHECK(verdict(R"(stringlistimember("B", "a,b"))") == Verdict::yes);
  CHECK(verdict(R"(stringListMember("b c", "a, b c ", ","))") == Verdict::yes);
  CHECK(verdict(R"(stringListMember("a", Absent) =?= false && stringListMember(Absent, "a") =?= false)") ==
        Verdict::yes);
  CHECK(verdict(R"(stringListMember(1, "1"))") == Verdict::error);
  CHECK(verdict(R"(stringListSize("a, b") == 2 && size(split("a,,b")) == 3 && split("a , b")[1] == "b")") ==
        Verdict::yes);
  CHECK(verdict(R"(splitUserName("u@d")[1] == "d")") == Verdict::yes);
}

TEST_CASE("undefined is a mismatch, and a wrong type an error") {
  CHECK(verdict("Memory > 1") == Verdict::no);
  CHECK(verdict("MY.Memory > 1 && CurrentTime > 0", "memory = 2") == Verdict::yes);
  CHECK(verdict("Memory > 1", R"(Memory = "4096")") == Verdict::error);
  CHECK(verdict(R"("true")") == Verdict::error);
}

TEST_CASE("an expression says which attributes it needs, or is refused") {
  const auto names =
      Expression::parse("job.A + size({entry.B, JOB.a}) > MY.C + D + TARGET.E").value().references();
  CHECK(names.job == AttributeNames{"A"});
  CHECK(names.entry == AttributeNames{"B"});
  CHECK(names.own == AttributeNames{"C", "D"});
  CHECK(names.target == AttributeNames{"E"});
  for (const auto* text : {R"(job["A"] > 1)", R"(eval("job.A"))", "noSuchFunction(1)", "(1", "1 2", ""}) {
    CAPTURE(text);
    CHECK_FALSE(Expression::parse(text));
  }
}

TEST_CASE("an expression that is too deep in any way is refused, with the limit") {
  for (const auto& text :
       {repeated("a || ", 100000) + "a", repeated("a || ", 5100) + "a", repeated("1 + ", 30000) + "1",
        repeated("(", 100000), repeated("{", 300) + repeated("}", 300), repeated("!", 100000) + "a",
        repeated("a ? b : ", 100000) + "c", "a" + repeated("[0]", 100000), "a" + repeated(".b", 100000),
        repeated("a is ", 100000) + "a", "/* \" */" + repeated("(", 100000),
        "// '\n" + repeated("-", 100000)}) {
    CAPTURE(text.substr(0, 30));
    const auto parsed = Expression::parse(text);
    REQUIRE_FALSE(parsed);
    CHECK(parsed.error().contains("5000 terms"));
  }
  CHECK(verdict(repeated("A =?= 1 || ", 4900) + "A =!= 1") == Verdict::yes);
  CHECK(verdict(repeated("A =?= 1 ? false : ", 900) + "true") == Verdict::yes);
  CHECK(verdict(repeated("(", 200) + "true" + repeated(")", 200)) == Verdict::yes);
  CHECK(verdict("size(\"" + repeated("(", 100000) + "\") > 0") == Verdict::yes);
}

TEST_CASE("a chain of one operator comes apart in one step, in order") {
  const auto outline = Expression::parse("a || (b || c) || (d && e)").value().outline();
  CHECK(outline.operation == "||");
  REQUIRE(outline.operands.size() == 4);
  CHECK(outline.operands[2].text() == "c");
  CHECK(outline.operands[3].references().own == AttributeNames{"d", "e"});
  CHECK(Expression::parse(repeated("a && ", 1999) + "a").value().clauses().size() == 2000);
}

TEST_CASE("a stranger's attribute is evaluated only if it is cheap, and costs no other") {
  for (const auto& attributes :
       {"A = {member(1, A)}; B = member(1, A)"s, "B = [" + chain("1", "{0} + {0}", 50) + "].a50",
        chain("1", "{0} + {0}", 50) + "B = MY.a50", chain("\"x\"", "strcat({0}, {0})", 40) + "B = a40",
        chain("\"x\"", "string({{{0}}})", 40) + "B = a40", chain("1", "{0}", 5000) + "B = a5000",
        R"x(A = "1"; B = eval(A))x"s, R"x(B = eval("B"))x"s, R"x(B = regexp("(a+)+b", "aaaa"))x"s,
        "B = regexp(\".*a.*a.*b\", \"" + repeated("a", 500) + "\")",
        R"(A = {member(1, self["A"])}; B = member(1, self["A"]))"s, "B = " + repeated("1 + ", 3000) + "1",
        "TARGET = [a = 1]; B = TARGET.a"s}) {
    CAPTURE(attributes.substr(0, 60));
    const auto text = "[" + attributes + "; Cpus = 4 * Sockets; Sockets = 2]";
    const auto ad = parse_untrusted_ad(text).value();
    CHECK(ad["B"].is_error());
    CHECK(ad["Cpus"].integer() == 8);
    CHECK(unsafe_attributes(text, {"B", "Cpus"}, 0) == AttributeNames{"B"});
  }
  CHECK(parse_untrusted_ad(R"x([A = "ab"; B = regexp("^(a|b).*", A) ? eval("size(A)") : 0])x").value()["B"] ==
        Value(Count{2}));
  CHECK_FALSE(parse_untrusted_ad("[B = " + repeated("1 + ", 30000) + "1]"));
  CHECK(parse_untrusted_ad(R"([B = ifThenElse(time() < 5, "IDLE", "NO")])").value().text("B") == "NO");
}

TEST_CASE("a list that is not safe to evaluate is an error to every expression") {
  const auto match = Expression::parse(R"(member("a", Sites))").value();
  const auto verdict_for = [&](const char* list) {
    const Value sites = Value::Source{list};
    const auto result = match.test(Ad{{"Sites", sites}});
    CHECK(is_safe_to_evaluate(sites) == (result != Verdict::error));
    return result;
  };
  CHECK(verdict_for(R"({"b", toLower("A")})") == Verdict::yes);
  CHECK(verdict_for("{[a = {member(1, a)}; b = member(1, a)].b}") == Verdict::error);
  CHECK(verdict_for("{member(1, Sites)}") == Verdict::error);
  CHECK(verdict_for(R"x({eval("Sites")})x") == Verdict::error);
}

TEST_CASE("values survive the way the tools print them") {
  for (const Value& value :
       {Value(), Value(true), Value(Count{-3}), Value(2.0), Value(0.1), Value(R"(a"b\c\"d\)"s)}) {
    CHECK(Value::from_literal(value.literal()) == value);
  }
  CHECK(Value::from_literal("nan").is_error());
}

TEST_CASE("property: whatever text goes in, one ad comes out and the text stays text") {
  const std::vector<std::string> pieces{
      "\"",   "\\", "\n",   "\n\n", "\r",       std::string(1, '\0'),        "a", " ", "=",
      "\xff", ";",  "\xc3", "é",    "Name = 1", "ReqRemoveExcess = \"ALL\"", "]"};
  for (unsigned seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::string text;
    for (auto left = random() % 8; left > 0; --left) text += pieces[random() % pieces.size()];

    const auto encoded = publish::lines_of({{"MyType", "t"s}, {"Name", "n"s}, {"Value", text}}).value();
    const auto lines = split(encoded, "\n");
    REQUIRE(lines.size() == 3);
    CHECK_FALSE(encoded.contains("\n\n"));
    REQUIRE(lines[2].starts_with("Value = \""));
    CHECK(is_plain_text(lines[2]));
    // A quote ends the string unless a backslash comes before it, or it is the last on the line.
    const auto inner = lines[2].substr(9, lines[2].size() - 10);
    for (auto quote = inner.find('"'); quote != std::string_view::npos; quote = inner.find('"', quote + 1)) {
      CHECK((quote > 0 && inner[quote - 1] == '\\'));
    }
    if (is_plain_text(text)) CHECK(Value::from_literal(lines[2].substr(8)) == Value(text));
  }
}

TEST_CASE("an ad that a collector would choke on is not encoded") {
  CHECK_FALSE(publish::lines_of({{"MyType", "t"s}, {"Name", "n"s}, {"A\nB", true}}));
  CHECK_FALSE(publish::lines_of({{"MyType", "t"s}, {"Name", "n"s}, {"A", Value::Source{"1\nB = 2"}}}));
}
