#include <sys/stat.h>

#include "base/text.hpp"
#include "config/stage_names.hpp"
#include "fixture.hpp"

namespace glidepath::testing {
namespace {

namespace fs = std::filesystem;

/// A list's lines without their served names, which hold a hash, and with single spaces.
std::string rows(const Path& folder, const std::string& list) {
  const auto text = StageFixture::read(StageFixture::find(folder, list));
  std::string result;
  for (const auto line : split(text, "\n")) {
    auto fields = split(line, " \t");
    CHECK(fs::exists(folder / fields.at(1)));
    fields.erase(fields.begin() + 1);
    result += fmt::format("{}\n", fmt::join(fields, " "));
  }
  return result;
}

TEST_CASE("a signed name keeps the stem and the extension") {
  using namespace config::stage_names;
  const std::string sha1 = "0123456789abcdef0123456789abcdef01234567";
  CHECK(signed_name("a.tar.gz", sha1) == "a.tar.0123456789abcdef0123.gz");
  CHECK(signed_name("a", sha1) == "a.0123456789abcdef0123");
  for (const auto* name : {"a", "a.", "a.sh", "a.tar.gz"}) {
    CHECK(is_signed(signed_name(name, sha1)));
    CHECK_FALSE(is_signed(name));
  }
  CHECK_FALSE(is_signed("a." + sha1 + ".sh"));
  CHECK_FALSE(is_signed(".a.0123456789abcdef0123"));
}

TEST_CASE_FIXTURE(StageFixture, "the manifest leads to both levels") {
  const auto web = build().at("main");
  CHECK(web.url == "http://vo/stage");
  CHECK(web.group_url == "http://vo/stage/group_main");
  CHECK(root / web.descript_file == find(root, "description"));
  CHECK(group / web.group_descript_file == find(group, "description"));
  CHECK(read(root / web.descript_file) ==
        Has{"signature \t" + find(root, "signature").filename().string() + "\n"});
  CHECK(read(find(root, "aftergroup_file_list")).empty());
  CHECK(split(read(group / web.group_descript_file), "\n").size() == 3);
}

TEST_CASE_FIXTURE(StageFixture, "each kind of file goes in the list for its phase") {
  home.write("f", "\x1f\x8b");
  build({.top = R"(files:
  - f
  - {path: f, name: live, const: false, path_attr: LIVE}
  - {path: f, name: cron, executable: true, period: 5m, prefix: NOPREFIX}
  - {path: f, name: inside, executable: true, in_container: true}
  - {path: f, name: early.tar.gz, untar: true, after_entry: false}
  - {path: f, name: between, wrapper: true, after_entry: false, after_group: true}
  - {path: f, name: last, condor_config: true, after_group: true})",
         .group = "files: [{path: f, untar: {dir: sw}, only_if: WANT_SW, path_attr: SW}]"});
  const std::string ours =
      "constants.cfg regular 0 GLIDEIN_PS_ TRUE CONSTS_FILE\n"
      "condor_vars.lst regular 0 GLIDEIN_PS_ TRUE CONDOR_VARS_FILE\n"
      "untar.cfg regular 0 GLIDEIN_PS_ TRUE UNTAR_CFG_FILE\n"
      "nodes.blacklist nocache 0 GLIDEIN_PS_ TRUE BLACKLIST_FILE\n"
      "load_constants.sh exec 0 GLIDEIN_PS_ TRUE FALSE\n"
      "check_blacklist.sh exec 0 GLIDEIN_PS_ TRUE FALSE\n";
  CHECK(rows(root, "preentry_file_list") == ours + "early.tar.gz untar 0 GLIDEIN_PS_ TRUE FALSE\n");
  CHECK(rows(root, "aftergroup_preentry_file_list") == "between wrapper 0 GLIDEIN_PS_ TRUE FALSE\n");
  CHECK(rows(root, "file_list") ==
        "f regular 0 GLIDEIN_PS_ TRUE FALSE\n"
        "live nocache 0 GLIDEIN_PS_ TRUE LIVE\n"
        "cron exec 300 NOPREFIX TRUE FALSE\n"
        "inside exec:s 0 GLIDEIN_PS_ TRUE FALSE\n");
  CHECK(rows(root, "aftergroup_file_list") == "last config:c 0 GLIDEIN_PS_ TRUE FALSE\n");
  CHECK(rows(group, "preentry_file_list") == ours);
  CHECK(rows(group, "file_list") == "f untar 0 GLIDEIN_PS_ WANT_SW SW\n");
  CHECK(read(find(root, "untar")) == "early.tar.gz \tearly\n");
  CHECK(read(find(group, "untar")) == "f \tsw\n");
}

TEST_CASE_FIXTURE(StageFixture, "attrs become constants and lines for HTCondor") {
  build({.top = "attrs: {P: 1, S: {value: a b, parameter: no, glidein_publish: yes}}",
         .group = "start: x > 1, attrs: {I: {value: 2, job_publish: yes}, "
                  "E: {value: a + 1, type: expr, parameter: no, glidein_publish: yes, job_publish: yes}}"});
  CHECK(read(find(root, "constants")) == "GLIDECLIENT_Start \tTrue\nS \ta b\n");
  CHECK(read(find(group, "constants")) == "GLIDECLIENT_Group_Start \tx > 1\nE \ta + 1\n");
  CHECK(read(find(root, "condor_vars")) ==
        "GLIDECLIENT_ReqNode \tS \t- \t+ \tN \tY \t-\nS \tS \t- \t+ \tN \tY \t-\n");
  CHECK(read(find(group, "condor_vars")) == "I \tI \t- \t+ \tN \tN \t+\nE \tC \t- \t+ \tN \tY \t+\n");
}

TEST_CASE_FIXTURE(StageFixture, "names follow content, and a change leaves the old names whole") {
  home.write("a.sh", "one");
  const StageKeys keys{.group = "files: [a.sh]"};
  const auto first = build(keys);
  CHECK(build({.group = keys.group, .stage = "dir: elsewhere"}) == first);

  home.write("a.sh", "two");
  const auto second = build(keys);
  CHECK(second.at("main").descript_sign == first.at("main").descript_sign);
  CHECK(second.at("main").group_descript_sign != first.at("main").group_descript_sign);
  CHECK(stage::keep_alive(configure(keys), first));
  CHECK(logged.empty());
}

TEST_CASE_FIXTURE(StageFixture, "any web server can read the stage, whatever the umask") {
  const auto previous = ::umask(077);
  const auto manifest = stage::build(configure());
  ::umask(previous);
  REQUIRE(manifest);
  for (const auto& folder : {root, group})
    CHECK(std::to_underlying(fs::status(folder).permissions()) == 0755);
  for (const auto& file : {group / "nodes.blacklist", find(group, "signature")}) {
    CHECK(std::to_underlying(fs::status(file).permissions()) == 0644);
  }
}

TEST_CASE_FIXTURE(StageFixture, "a build that cannot finish says why, and describes nothing") {
  home.write("a.sh", "");
  const auto config = configure({.top = "files: [a.sh]"});
  SUBCASE("a source has gone") {
    fs::remove(home.path() / "a.sh");
    CHECK(stage::build(config).error_or("") == Has{"a.sh: No such file"});
    for (const auto& entry : fs::directory_iterator(root)) CHECK(entry.path().string() != Has{"description"});
  }
  SUBCASE("a file stands in the folder's place") {
    home.write(root, "");
    CHECK(stage::build(config).error_or("") == Has{"cannot make " + root.string()});
  }
}

}  // namespace
}  // namespace glidepath::testing
