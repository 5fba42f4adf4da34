#include <doctest/doctest.h>

#include <random>

#include "classad/expression.hpp"
#include "support/pool_fixture.hpp"
#include "wire/ad_text.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

Verdict verdict(const std::string& text, const std::string& attributes = "") {
  return Expression::parse(text).value().test(ad_from(attributes));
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

    const auto encoded = wire::to_text({{"MyType", "t"s}, {"Name", "n"s}, {"Value", text}}).value();
    const auto lines = split(encoded, "\n");
    REQUIRE(lines.size() == 3);
    CHECK(encoded.find("\n\n") == encoded.size() - 2);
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
  CHECK_FALSE(wire::to_text({{"MyType", "t"s}}));
  CHECK_FALSE(wire::to_text({{"MyType", "t"s}, {"Name", "n"s}, {"A\nB", true}}));
  CHECK_FALSE(wire::to_text({{"MyType", "t"s}, {"Name", "n"s}, {"A", Value::Source{"1\nB = 2"}}}));
}
