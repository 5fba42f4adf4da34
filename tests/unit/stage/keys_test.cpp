#include "fixture.hpp"
#include "publish/stage/parameters.hpp"

namespace glidepath::testing {
namespace {

namespace fs = std::filesystem;

struct Keys : StageFixture {
  Keys() { home.write("a.sh", "true\n"); }

  [[nodiscard]] std::string only_error(const StageKeys& keys) const {
    const auto errors = load(keys).errors;
    REQUIRE_MESSAGE(errors.size() == 1, fmt::format("{} gave: {}", keys.top, fmt::join(errors, "\n")));
    return errors.front();
  }

  [[nodiscard]] std::string warnings(const StageKeys& keys) const {
    const auto loaded = load(keys);
    CHECK(loaded.errors.empty());
    return fmt::to_string(fmt::join(loaded.warnings, "\n"));
  }

  [[nodiscard]] Ad parameters(const StageKeys& keys) const {
    const auto config = configure(keys);
    return stage::request_parameters(config, config.groups.at(0));
  }
};

using Mistakes = std::initializer_list<std::pair<std::string, std::string>>;

TEST_CASE_FIXTURE(Keys, "parameters keep their types, and the group's win") {
  const auto ad =
      parameters({.top = "attrs: {N: 8, Q: '8', Z: 007, B: True, site: a, C: {value: 1, parameter: no}}",
                  .group = "attrs: {SITE: b, E: {value: 1 + (, type: expr}, I: {value: '-3', type: int}}"});
  CHECK(ad == Ad{{"N", 8},
                 {"Q", "8"},
                 {"Z", "007"},
                 {"B", "True"},
                 {"SITE", "b"},
                 {"E", "1 + ("},
                 {"I", -3},
                 {"GLIDEIN_Collector", "cm1;cm2:9619"}});
}

TEST_CASE_FIXTURE(Keys, "pilots pick one collector and one broker from each set") {
  const auto ad =
      parameters({.stage = "collectors: [[a:9620-9660, b:9620], 'c:9618?sock=collector1-40'], ccbs: d"});
  CHECK(ad.text("GLIDEIN_Collector") == "a:9620-9660,b:9620;c:9618?sock=collector1-40");
  CHECK(ad.text("GLIDEIN_CCB") == "d");
}

TEST_CASE_FIXTURE(Keys, "an address that a pilot could not expand is refused") {
  for (const auto* node : {"a:9660-9620", "a:1-70000", "a:", "a,b", "a;b", "a b", "a?sock=c9-1",
                           "a:1-2?sock=c1-2", "a?x=1", "[::1]:1-2", ""}) {
    CHECK(only_error({.stage = fmt::format("ccbs: ['{}']", node)}) == Has{":3: stage.ccbs[0]: '"});
  }
  CHECK(only_error({.stage = "collectors: [[]]"}) == Has{"needs at least one address"});
}

TEST_CASE_FIXTURE(Keys, "the stage's folder, URL and listening address") {
  const auto stage = *configure({.stage = "listen: '[::]:8319'"}).stage;
  CHECK(stage.dir == root);
  CHECK(stage.url == "http://vo/stage");
  CHECK(stage.listen == http::Listen{"::", 8319});
  for (const auto* url : {"vo/stage", "ftp://vo", "http://", "http://vo:0", "http://u:p@vo", "http://vo/a b",
                          "http://vo/$x", "http://vo/a/../b", "http://vo/?q"}) {
    CHECK(only_error({.stage = fmt::format("url: '{}'", url)}) == Has{":3: stage.url: "});
  }
  for (const auto* listen : {"8319", "0.0.0.0", "0.0.0.0:65536", "vo.example.org:80", "::1:80"}) {
    CHECK(only_error({.stage = fmt::format("listen: '{}'", listen)}) == Has{":3: stage.listen: "});
  }
}

TEST_CASE_FIXTURE(Keys, "start takes several lines, macros, functions that we lack, and GlideinWMS's attr") {
  CHECK(configure().staging->start == "True");
  CHECK(configure({.top = "start: |\n  a &&\n    eval(\"b  c\")"}).staging->start == "a && eval(\"b  c\")");
  CHECK(configure({.top = "start: $(A) > 1"}).staging->start == "$(A) > 1");
  const auto staging =
      *configure({.group = "start: a || b, attrs: {GLIDECLIENT_Group_Start: c}"}).groups[0].staging;
  CHECK(staging.start == "(a || b) && (c)");
  CHECK(staging.attrs.empty());
}

TEST_CASE_FIXTURE(Keys, "a value that would break the pilot is refused, by name") {
  for (const auto& [keys, message] : Mistakes{
           {"start: a &&", "start: not a valid ClassAd expression"},
           {"start: ''", "start: not a valid ClassAd expression"},
           {R"(start: a == "it's")", "start: may not contain '"},
           {"attrs: {A: it's}", "attrs.A: may not contain '"},
           {R"(attrs: {A: "a\nb"})", "attrs.A: must be one line"},
           {R"(attrs: {A: "a\tb"})", "attrs.A: must be one line"},
           {R"(attrs: {A: 'a\'})", "attrs.A: may not end with \\"},
           {R"(attrs: {A: {value: a"b, job_publish: true}})",
            "attrs.A: a published string may not contain \""},
           {"attrs: {A: {value: 1.5, type: int}}", "attrs.A: '1.5' is not a whole number"},
           {"attrs: {A: {type: expr}}", "attrs.A.value: is required"},
           {"attrs: {A: {value: 1, paramter: no}}",
            "attrs.A.paramter: unknown key; did you mean 'parameter'?"},
           {"attrs: {A-B: 1}", "attrs.A-B: 'A-B' cannot name a variable"},
           {"attrs: {1A: 1}", "attrs.1A: '1A' cannot name a variable"},
           {"attrs: {a: 1, A: 2}", "attrs.A: differs from a only in letter case"},
           {"attrs: {GLIDEIN_Collector: x}", "attrs.GLIDEIN_Collector: is set by Glidepath"},
       }) {
    CHECK(only_error({.top = keys}) == Has{":1: " + message});
  }
}

TEST_CASE_FIXTURE(Keys, "a file that would break the pilot is refused, by name") {
  home.write("t.tgz", "\x1f\x8b");
  for (const auto& [files, message] : Mistakes{
           {"missing.sh", "missing.sh: No such file"},
           {"{path: /, name: a}", "not a regular file"},
           {"{executable: true}", "files[0].path: is required"},
           {"{path: a.sh, name: a b}", "'a b' may use only"},
           {"{path: a.sh, name: ../a}", "'../a' may use only"},
           {"{path: a.sh, name: 'a*'}", "'a*' may use only"},
           {"{path: a.sh, name: .a}", "'.a' may use only"},
           {"{path: a.sh, name: constants.cfg}", "a name that the stage itself uses"},
           {"{path: a.sh, name: group_main, const: no}", "looks like a name that the stage makes"},
           {"{path: a.sh, name: a.0123456789abcdef0123, const: no}",
            "looks like a name that the stage makes"},
           {"a.sh, a.sh", "files[1]: 'a.sh' is already in use"},
           {"{path: a.sh, executable: yes, const: no}", "const: false and executable exclude each other"},
           {"{path: a.sh, period: 5m}", "period: applies only with executable"},
           {"{path: a.sh, executable: yes, in_container: yes, after_entry: no}", "needs after_entry"},
           {"{path: a.sh, only_if: a b}", "only_if: 'a b' cannot name"},
           {"{path: a.sh, untar: yes}", "is not compressed with gzip"},
           {"{path: t.tgz, untar: {dir: a/b}}", "'a/b' may use only"},
           {"{path: t.tgz, untar: yes}, {path: t.tgz, name: t.2.tgz, untar: yes}", "'t' is already in use"},
       }) {
    const auto error = only_error({.top = "files: [" + files + "]"});
    CHECK(error == Has{":1: files["});
    CHECK(error == Has{message});
  }
  CHECK(only_error({.group = "files: [{path: a.sh, after_group: yes}]"}) == Has{"only to top-level files"});
}

TEST_CASE_FIXTURE(Keys, "what is harmless but pointless only warns") {
  CHECK(warnings({.group = "enabled: no, files: [missing.sh]"}) ==
        Has{":2: groups.main.files[0]: cannot read"});
  CHECK(warnings({.top = "attrs: {CONDOR_OS: {value: x, parameter: no}}"}) ==
        Has{"did you mean parameter: true?"});
  CHECK(warnings({.top = "attrs: {A: {value: 1, parameter: no}}", .group = "attrs: {A: 2}"}) ==
        Has{":2: groups.main.attrs.A: has no effect"});
}

TEST_CASE_FIXTURE(Keys, "no credential can be staged, under any name") {
  for (const auto* name : {"KEY", "pilot.scitoken", "tokens/pool/a", "tokens/factory/old/b", "far"})
    home.write(name, "x");
  fs::create_symlink("KEY", home.path() / "soft");
  fs::create_hard_link(home.path() / "tokens/pool/a", home.path() / "hard");
  fs::create_symlink("../../far", home.path() / "tokens/pool/near");
  home.write("copy", "eyJhbGciOiJub25lIn0.e30.c2ln\n");
  home.write("pem", "certificate\n-----BEGIN EC PRIVATE KEY-----\n");
  for (const std::string name : {"KEY", "pilot.scitoken", "tokens/pool/a", "tokens/factory/old/b", "soft",
                                 "hard", "far", "copy", "pem"}) {
    CHECK(only_error({.top = "files: [" + name + "]"}) == Has{"anyone can read the stage"});
    CHECK(only_error({.group = "files: [a.sh, " + name + "]"}) == Has{":2: groups.main.files[1]: "});
  }
  for (const std::string dir : {".", "tokens", "tokens/pool/", "state"}) {
    CHECK(only_error({.stage = "dir: " + dir}) == Has{":3: stage.dir: anyone can read"});
  }
}

}  // namespace
}  // namespace glidepath::testing
