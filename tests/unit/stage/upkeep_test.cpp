#include "fixture.hpp"
#include "publish/stage/sharing.hpp"

namespace glidepath::testing {
namespace {

namespace fs = std::filesystem;
using std::chrono::days;

struct Upkeep : StageFixture {
  Upkeep() { home.write("a.txt", "one"); }

  void let_pass(Seconds time) const {
    for (const auto& entry : fs::recursive_directory_iterator(root)) {
      fs::last_write_time(entry, entry.last_write_time() - time);
    }
  }

  StageKeys constant{.group = "files: [a.txt]"};
  StageKeys editable{.group = "files: [{path: a.txt, const: false}]"};
};

TEST_CASE_FIXTURE(Upkeep, "damage to any file is reported, and then repaired") {
  std::function<void(const Path&)> damage;
  SUBCASE("changed") {
    damage = [&](const Path& path) { home.write(path, std::string(file_size(path), 'x')); };
  }
  SUBCASE("cut short") {
    damage = [](const Path& path) { resize_file(path, file_size(path) - 1); };
  }
  SUBCASE("removed") {
    damage = [](const Path& path) { remove(path); };
  }
  SUBCASE("closed to the web server") {
    damage = [](const Path& path) { permissions(path, fs::perms::owner_read); };
  }
  SUBCASE("a link") {
    damage = [&](const Path& path) {
      rename(path, home.path() / "moved");
      create_symlink(home.path() / "moved", path);
    };
  }
  SUBCASE("a folder") {
    damage = [](const Path& path) {
      remove(path);
      create_directory(path);
    };
  }
  const auto config = configure(constant);
  const auto manifest = build(constant);
  for (const auto* stem : {"a", "file_list", "signature", "description"}) {
    const auto path = find(group, stem);
    const auto sound = read(path);
    damage(path);
    CHECK(stage::keep_alive(config, manifest).error_or("") == Has{path});
    CHECK(build(constant) == manifest);
    CHECK(read(path) == sound);
  }
}

TEST_CASE_FIXTURE(Upkeep, "a name stays for eight days after its last use, and then goes") {
  build(constant);
  const auto old = find(group, "a");
  let_pass(days{30});
  build(constant);
  let_pass(days{8} + std::chrono::hours{1});
  build();
  CHECK(exists(old));
  let_pass(days{1});
  build();
  CHECK_FALSE(exists(old));
}

TEST_CASE_FIXTURE(Upkeep, "after a jump of the clock nothing is pruned until it has run for eight days") {
  build(constant);
  const auto old = find(group, "a");
  const auto note_clock = [&](Seconds last_reading_ago, Seconds jump_ago) {
    const auto now = Now::from_system().unix_time;
    home.write(root / ".clock",
               fmt::format("{} {}\n", now - last_reading_ago.count(), now - jump_ago.count()));
  };
  let_pass(days{730});
  SUBCASE("it is two years ahead") { note_clock(days{730}, days{1000}); }
  SUBCASE("it is set back") { note_clock(days{-730}, days{1000}); }
  for (int check = 0; check < 4; ++check) build();
  CHECK(exists(old));
  note_clock(Seconds{3600}, days{9});
  build();
  CHECK_FALSE(exists(old));
}

TEST_CASE_FIXTURE(Upkeep, "keep_alive keeps what is advertised without its sources, and prunes the rest") {
  build({.top = "files: [a.txt]"});
  const auto unused = find(root, "a");
  const auto config = configure(constant);
  const auto manifest = build(constant);
  fs::remove(home.path() / "a.txt");
  let_pass(days{9});
  CHECK(stage::keep_alive(config, manifest));
  CHECK_FALSE(exists(unused));
  CHECK(stage::keep_alive(config, manifest));
}

TEST_CASE_FIXTURE(Upkeep, "nothing ages out when damage hides what is in use") {
  const auto manifest = build(constant);
  fs::remove(find(group, "signature"));
  let_pass(days{9});
  CHECK_FALSE(stage::keep_alive(configure(constant), manifest));
  CHECK(read(find(group, "a")) == "one");
}

TEST_CASE_FIXTURE(Upkeep, "pruning takes only our own files, in any group") {
  build(editable);
  const std::vector theirs{group / "a.txt", group / "nodes.blacklist", home.write(root / "index.html", ""),
                           home.write(root / "other/a.0123456789abcdef0123", "")};
  const std::vector ours{home.write(root / "group_gone/a.0123456789abcdef0123", ""),
                         home.write(group / ".partial-abcdef", "")};
  let_pass(days{100});
  build();
  for (const auto& path : theirs) CHECK(exists(path));
  for (const auto& path : ours) CHECK_FALSE(exists(path));
}

TEST_CASE_FIXTURE(Upkeep, "a writer at work holds off pruning, but not other writers") {
  build(constant);
  const auto about_to_be_used = find(group, "a");
  const auto being_written = home.write(group / ".partial-abcdef", "");
  let_pass(days{9});
  {
    const auto writer = stage::hold_off_pruning(root);
    build();
    CHECK(exists(about_to_be_used));
    CHECK(exists(being_written));
  }
  build();
  CHECK_FALSE(exists(about_to_be_used));
  CHECK_FALSE(exists(being_written));
}

TEST_CASE_FIXTURE(Upkeep, "edits in the stage survive, and change no signature") {
  const auto manifest = build(editable);
  home.write(group / "a.txt", "edited");
  home.write(root / "nodes.blacklist", "'bad'\n");
  CHECK(build(editable) == manifest);
  CHECK(logged.empty());

  home.write("a.txt", "two");
  CHECK(build(editable) == manifest);
  CHECK(logged == Has{"keeping the edits in " + (group / "a.txt").string()});
  CHECK(read(group / "a.txt") == "edited");
  CHECK(read(root / "nodes.blacklist") == "'bad'\n");

  fs::remove(group / "a.txt");
  CHECK(stage::keep_alive(configure(editable), manifest).error_or("") == Has{"a.txt is missing"});
  build(editable);
  CHECK(read(group / "a.txt") == "two");
}

TEST_CASE_FIXTURE(Upkeep, "an editable file that nobody edited follows its source") {
  for (const auto* content : {"one", "two", "three"}) {
    home.write("a.txt", content);
    build(editable);
    CHECK(read(group / "a.txt") == content);
  }
}

TEST_CASE_FIXTURE(Upkeep, "a blacklist that was there before us is kept") {
  home.write(root / "nodes.blacklist", "'bad'\n");
  build();
  build();
  CHECK(read(root / "nodes.blacklist") == "'bad'\n");
}

}  // namespace
}  // namespace glidepath::testing
