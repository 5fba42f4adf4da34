#include "condor/screen.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/classad/library.hpp"
#include "condor/constraints.hpp"
#include "condor/diagnosis.hpp"
#include "condor/job_set.hpp"

using namespace glidepath;
using namespace std::string_literals;
using condor::Screen;

namespace {

const std::vector<std::string> x{"X"};
const Screen schedd(Screen::For::schedd);

/// As a daemon would, which takes constraints in the old syntax.
bool meets(const std::string& attributes, const std::string& constraint) {
  const auto in_new_syntax =
      boost::replace_all_copy(boost::replace_all_copy(constraint, R"(\)", R"(\\)"), R"(\\")", R"(\")");
  const auto ad = library::parse(fmt::format("[{}; Meets = {}]", attributes, in_new_syntax));
  REQUIRE(ad);
  bool verdict = false;
  REQUIRE(dynamic_cast<const classad::ClassAd&>(*ad).EvaluateAttrBool("Meets", verdict));
  return verdict;
}

std::string chain_of(std::string_view first, std::string_view step, int length) {
  auto text = fmt::format("a0 = {}", first);
  for (int n = 0; n < length; ++n)
    text += fmt::format("; a{} = {}", n + 1, fmt::format(fmt::runtime(step), fmt::format("a{}", n)));
  return text;
}

std::string long_string(std::size_t length) { return '"' + std::string(length, 'x') + '"'; }

}  // namespace

TEST_CASE("ordinary attributes pass the screen") {
  for (const auto& ad :
       {"Y = 1"s, "X = -1.5e9"s, "X = error"s, R"(X = "a \"b\" \\ (c), é")"s, R"(X = {"a", 2, true})"s,
        "X = " + long_string(60000), "X = ifThenElse(isUndefined(Y), 2048, max({Y * 1.5, 1024})); Y = Z + 1"s,
        "X = quantize(TARGET.Cpus, {2, 4}) ?: MY.Y; Y = 2"s, R"(X = strcat(Y, ",b.c=d"); Y = "a")"s,
        "X = A =?= true && B >= 2 ? time() - C : -1"s, chain_of("1", "{0} + 1", 6) + "; X = a6"}) {
    CAPTURE(ad.substr(0, 80));
    for (const auto& screen : {schedd, schedd.after(condor::no_own_ad().error())}) {
      CHECK(meets(ad, screen.can_evaluate(x)));
      CHECK(meets(ad, screen.can_send(x)));
      CHECK(meets(ad, screen.can_group_by(x)));
    }
    CHECK_FALSE(meets(ad, Screen::is_oversized(x)));
  }
}

TEST_CASE("what a tool must not evaluate may still be sent") {
  for (const auto* ad : {R"x(X = eval("Y"))x", R"(X = regexp("^(a+)+$", Y))", "X = string({Y})",
                         R"(X = join(Y, split(Y)); Y = "a b")", R"(X = "/CN=Jo (Jack) Q. Doe")"}) {
    CAPTURE(ad);
    CHECK_FALSE(meets(ad, schedd.can_evaluate(x)));
    CHECK(meets(ad, schedd.can_send(x)));
  }
}

TEST_CASE("Requirements as people write them can be grouped by") {
  std::string sites = "A";
  for (int site = 0; site < 300; ++site) sites += fmt::format(",T2_US_Site{}", site);
  for (const auto& clause :
       {R"(TARGET.Machine != "node-1.example.org")"s,
        R"(versionGE(split(TARGET.CondorVersion)[1], "25.12.0"))"s,
        R"x(regexp("^(cms|osg)-[0-9]+\\.site\\..*", Machine))x"s,
        R"(stringListIMember("root", TARGET.Methods))"s, R"(TARGET.Subject == "/DC=org/CN=Jo's")"s,
        fmt::format(R"(stringListMember(GLIDEIN_Site, "{}"))", sites),
        "countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= 1; RequireGPUs = Capability >= 7.5"s}) {
    CAPTURE(clause.substr(0, 80));
    const auto ad = R"(JobStatus = 1; X = TARGET.Arch == "X86_64" && )" + clause;
    CHECK(meets(ad, schedd.can_group_by(x)));
    CHECK(meets(ad, schedd.after(condor::no_own_ad().error()).can_group_by(x)));
  }
  for (const auto* ad :
       {"X = TARGET.A && root", "X = MY.'true'", "X = {Y}[0].a", "X = TARGET.A.B", "X = 1; X = Y; Y = X"})
    CHECK_MESSAGE(!meets(ad, schedd.can_group_by(x)), std::string(ad));
}

TEST_CASE("nothing passes that a daemon would take long to follow") {
  const auto costly = chain_of("2", "{0} + {0}", 50) + "; ";
  for (const auto& ad :
       {"X = [" + costly + "].a50", "X = [" + costly + "]", costly + "X = a50", costly + "X = MY.a50",
        costly + "X = {a50}", costly + "X = E; E = a50", costly + "X = true1; true1 = a50",
        costly + "X = 'true'; 'true' = a50", costly + R"(X = "a" + a50 + "b")", costly + R"(X = self["a50"])",
        "X = X + X"s, "X = Y; Y = {X}"s, R"(X = eval("Y").a)"s, R"(X = Y.a; Y = eval("Z"))"s,
        R"(X = MY.a; MY = eval("Z"))"s, R"(X = eval("Y").'1')"s,
        // Names that `unparse` does not quote.
        costly + R"(X = '"'(a50).'"')", costly + R"(X = '"'(a50) + '" + int'(1))",
        costly + R"(X = MY.'a + "' + a50 + '" + int'(1))"}) {
    CAPTURE(ad.substr(ad.size() - std::min<std::size_t>(ad.size(), 50)));
    CHECK_FALSE(meets(ad, schedd.can_evaluate(x)));
    CHECK_FALSE(meets(ad, schedd.can_send(x)));
    CHECK_FALSE(meets(ad, schedd.can_group_by(x)));
    CHECK_FALSE(meets(ad, condor::is_simple("X") + " =?= true"));
    CHECK_FALSE(meets(ad, Screen::is_oversized(x)));
  }
  CHECK_FALSE(meets("X = MY.Y", Screen(Screen::For::collector).can_evaluate(x)));
}

TEST_CASE("condor_submit's own expressions pass only if what they read does") {
  const std::vector<std::string> requests{"RequestMemory", "RequestDisk"};
  const auto job =
      "RequestMemory = ifthenelse(MemoryUsage =!= UNDEFINED,MemoryUsage,(ImageSize+1023)/1024); "
      "MemoryUsage = ((ResidentSetSize+1023)/1024); "s;
  for (const auto* disk : {"DiskUsage", "MAX({1024, (TransferInputSizeMB+1) * 1.25}) * 1024"}) {
    const auto ad = job + "RequestDisk = " + disk;
    // With the slow part of the screen taken out.
    CHECK(
        meets(ad, boost::replace_all_copy(schedd.can_evaluate(requests), "isUndefined(eval", "isList(eval")));
    for (const auto* read : {"ImageSize", "ResidentSetSize", "DiskUsage = A; TransferInputSizeMB"})
      CHECK_FALSE(meets(fmt::format("{}; {} = A; A = A", ad, read), schedd.can_evaluate(requests)));
  }
}

TEST_CASE("long values are oversized, however they are reached") {
  for (const auto& ad : {"X = " + long_string(70000), "X = Y; Y = Z; Z = " + long_string(20000)}) {
    CHECK_FALSE(meets(ad, schedd.can_send(x)));
    CHECK(meets(ad, Screen::is_oversized(x)));
  }
}

TEST_CASE("a second try keeps out what may have failed the first") {
  const auto lost = schedd.after(condor::no_own_ad().error());
  for (const auto* ad : {"X = '* *'(1)", "X = Y; Y = '('(1)"}) {
    CHECK(meets(ad, schedd.can_evaluate(x)));
    CHECK_FALSE(meets(ad, lost.can_send(x)));
  }
  const auto too_large =
      schedd.after(condor::diagnose("condor_q", {.how = process::Exit::How::too_much_output}, "", 0));
  CHECK(meets("X = " + long_string(3000), lost.can_evaluate(x)));
  CHECK_FALSE(meets("X = " + long_string(3000), too_large.can_evaluate(x)));
  CHECK(meets("X = " + long_string(1000), too_large.can_evaluate(x)));
}

TEST_CASE("a set of jobs is named exactly") {
  condor::JobSet jobs;
  for (const auto job : {condor::JobId{1, 3}, {1, 1}, {1, 2}, {2, 0}, {3, 2}, {4, 1}, {4, 3}}) jobs.add(job);
  jobs.add_cluster(3);
  const auto members = [&] {
    std::string found;
    for (Count n = 5; n < 25; ++n) {
      const bool named = meets(fmt::format("ClusterId = {}; ProcId = {}", n / 5, n % 5), jobs.constraint());
      CHECK(named == jobs.contains({n / 5, n % 5}));
      found += named ? 'x' : '.';
    }
    return found;
  };
  CHECK(members() == ".xxx.x....xxxxx.x.x.");
  jobs.keep_only_runs_with(std::vector<condor::JobId>{{1, 2}, {2, 1}, {3, 9}});
  CHECK(members() == ".xxx......xxxxx.....");
}
