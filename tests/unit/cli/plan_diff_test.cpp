#include <doctest/doctest.h>

#include "cli/plan/changes.hpp"
#include "cli/plan/diff_text.hpp"
#include "config/written.hpp"
#include "support/pool_fixture.hpp"
#include "unit/stage/fixture.hpp"

using namespace glidepath;
using namespace glidepath::testing;

namespace {

std::string printed_diff(const cli::Diff& diff, bool all = false) {
  return fmt::to_string(fmt::join(cli::diff_text(diff, all, 200), "\n"));
}

cli::Diff settings_diff(const std::string& running, const std::string& planned) {
  const auto load = [](const std::string& rest) {
    const auto loaded = config::load_text_only("/etc/glidepath.yaml", std::string(config_head) + rest);
    REQUIRE_MESSAGE(loaded.config, fmt::to_string(fmt::join(loaded.errors, "\n")));
    return loaded.config;
  };
  cli::Diff diff;
  cli::add_setting_changes(*load(running), *load(planned), diff);
  return diff;
}

}  // namespace

TEST_CASE("plan --diff reports a change of any key, and its absence") {
  const auto running = config::load_text_only("tests/docs/every_key.yaml").value().config;
  const auto written = config::as_written(*running);
  const auto changes_with = [&](const Json& tree) {
    auto planned = *running;
    planned.text = dump(tree);
    cli::Diff diff;
    cli::add_setting_changes(*running, planned, diff);
    return diff.credentials.size() + diff.files.size() + diff.settings.size();
  };
  CHECK(changes_with(written) == 0);
  const auto leaves = written.flatten();
  CHECK(leaves.size() > 150);
  for (const auto& [key, value] : leaves.items()) {
    if (key.contains("/attrs") || key.ends_with("/start")) continue;  // The next test has these.
    CAPTURE(key);
    CHECK(changes_with(written.patch({{{"op", "replace"}, {"path", key}, {"value", "edited"}}})) > 0);
    CHECK(changes_with(written.patch({{{"op", "remove"}, {"path", key}}})) > 0);
  }
}

TEST_CASE("plan --diff names attrs and commands, and prints nothing that may be a secret") {
  const auto diff = settings_diff(
      R"(attrs: {PASSWORD: secret-1, GONE: secret-2, GLIDEIN_CPUS: 4, QUOTED: 8, SHOWN: {value: a, glidein_publish: true}}
credentials: [{type: scitoken, name: iam, command: [fetch, secret-3]}]
groups: {main: {attrs: {OPENED: secret-4, A: 1, B: 2}}})",
      R"(attrs: {PASSWORD: secret-5, GLIDEIN_CPUS: 8, QUOTED: "8", SHOWN: {value: b, glidein_publish: true}}
start: Memory > 1
credentials:
  - {type: scitoken, name: iam, command: [fetch, secret-6]}
  - {type: grid_proxy, file: proxy, renew: {command: [renew, secret-7]}}
groups:
  main: {attrs: {OPENED: {value: secret-4, glidein_publish: true}, B: 2, A: 1}}
  extra: {attrs: {NEW: secret-8}, credentials: {type: scitoken, name: own, command: [fetch, secret-9]}})");
  CHECK(printed_diff(diff) == R"(Credentials:
  credentials[iam].command: another value, which is not shown
  credentials: + {type: grid_proxy, file: proxy, renew: {command: [renew, ...]}}

Attrs, for new pilots:
  start: True -> Memory > 1
  attrs.PASSWORD: another value, which is not shown
  attrs.GLIDEIN_CPUS: 4 -> 8
  attrs.QUOTED: <hidden> (int) -> <hidden>
  attrs.SHOWN: "a" (glidein_publish) -> "b" (glidein_publish)
  attrs.GONE: - <hidden>
  groups.main.attrs.OPENED: <hidden> -> <hidden> (glidein_publish)
  groups.main.attrs: another order
  groups.extra.attrs.NEW: + <hidden>

Settings:
  groups.extra: + {credentials: {type: scitoken, name: own, command: [fetch, ...]}})");
}

TEST_CASE("plan --diff follows the items of a list, and passes over how a file is spelt") {
  CHECK(printed_diff(
            settings_diff("schedds: a\ngroups: {one: {jobs: X}, two: {jobs: X}}",
                          "# A comment.\ngroups: {one: &x {jobs: 'X'}, two: {<<: *x}}\nschedds: [a]")) ==
        "Nothing would change.");
  CHECK(printed_diff(settings_diff("schedds: [a, b]\nfiles: [x, {path: y}]\ngroups: {one: , two: }",
                                   "schedds: [c, a]\nfiles: [{path: y, executable: true}, x]\n"
                                   "safety: {settle: 1h}\ngroups: {two: , one: {enabled: false}}")) ==
        R"(Staged files, for new pilots:
  files[y].executable: + true
  files: another order

Settings:
  schedds: + c
  schedds: - b
  safety.settle: + 1h
  groups: another order
  groups.one.enabled: + false)");
}

TEST_CASE("plan --diff reports a tier's keys, and the order of the tiers") {
  const auto file = [](const std::string& tiers) {
    return fmt::format("policy: packing\ngroups: {{main: }}\ntiers: {{{}}}", tiers);
  };
  CHECK(
      printed_diff(settings_diff(file("a: {entries: A}, b: {entries: B, budget: {amount: 5}}"),
                                 file("b: {entries: B, budget: {amount: 9}}, a: {entries: A, after: 1h}"))) ==
      R"(Settings:
  tiers.b.budget.amount: 5 -> 9
  tiers.a.after: + 1h
  tiers: another order)");
}

TEST_CASE_FIXTURE(StageFixture, "plan --diff tells a staged file's new content from what pilots get") {
  const StageKeys keys{.top = "files: [a.txt, {path: list, const: false}]", .group = "files: [b.txt]"};
  for (const auto* name : {"a.txt", "b.txt", "list"}) home.write(name, "first");
  const auto config = std::make_shared<config::Config>(configure(keys));
  cycle::Setup running{config, std::make_shared<Manifest>(build(keys))};
  const auto changed = [&] {
    const auto changes = cli::staged_content_changes(running, *config);
    return fmt::to_string(fmt::join(changes | std::views::transform(&cli::SettingChange::key), " "));
  };
  CHECK(changed().empty());
  for (const auto* name : {"a.txt", "b.txt", "list"}) home.write(name, "second");
  CHECK(changed() == "files[a.txt] files[list] groups.main.files[b.txt]");

  running.manifest = std::make_shared<Manifest>(build(keys));
  CHECK(changed().empty());
  home.write("a.txt", "first");  // The stage still has this content, but no request leads to it.
  home.write("list", "third");
  home.write(root / "list", "an edit in place, which a reload keeps");
  CHECK(changed() == "files[a.txt]");

  std::filesystem::remove(group / running.manifest->at("main").group_descript_file);
  CHECK(printed_diff({.files = cli::staged_content_changes(running, *config)}) ==
        Has{"groups.main.files[b.txt]: what pilots get is unknown: "});
}

TEST_CASE("plan --diff sums up 400 rows and 300 owners, and escapes their text") {
  cli::Diff diff;
  diff.jobs.push_back({cli::JobChange::Effect::lose_all_entries, 50100, "no entry matches", {}});
  for (int n = 0; n < 300; ++n) diff.jobs.back().owners.push_back({fmt::format("user\x1b{}", n), 167});
  for (int n = 0; n < 100; ++n)
    diff.jobs.push_back(
        {cli::JobChange::Effect::gain_entries, 2, fmt::format("site {}", n), {{"prod", 1}, {{}, 1}}});
  for (int n = 0; n < 400; ++n) {
    const auto entry = fmt::format("entry{}", n);
    diff.changes.push_back({"main", "f", entry, cli::PlannedRequest{2, 5, Removal::no, false, {}}, {}});
    diff.ids.push_back({"main",
                        "f",
                        entry,
                        {{"old", "AAAAAAAA", "vo"}},
                        {{"minted", entry, "vo"}},
                        true,
                        n == 0 ? std::nullopt : std::optional<Count>(1),
                        2});
  }
  const auto text = printed_diff(diff);
  CHECK(std::ranges::count(text, '\n') < 32);
  CHECK(!text.contains('\x1b'));
  CHECK(text.starts_with("50100 waiting jobs would have no entry left:\n  50100 of user"));
  CHECK(text == Has{"and 297 more: no entry matches"});
  CHECK(text == Has{"where they had none:\n  in all, of an unknown owner (100), prod (100)\n"});
  CHECK(text == Has{"at 400 entries, with >=399 queued and 800 running pilots: old (vo) -> minted (vo)"});
  CHECK(text == Has{"400 requests would change, in all by -800 idle and -2000 max"});
  CHECK(text == Has{"and 392 more, which --all shows"});
  CHECK(printed_diff(diff, true) == Has{"group main at entry399: idle 2, max 5 -> no request"});
}
