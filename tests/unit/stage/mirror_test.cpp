#include "publish/stage/mirror.hpp"

#include <sys/stat.h>

#include <fstream>

#include "base/http/fetch.hpp"
#include "fixture.hpp"
#include "publish/stage/file_server.hpp"
#include "publish/stage/folder.hpp"
#include "publish/stage/peer_server.hpp"
#include "support/reserved_port.hpp"

namespace glidepath::testing {
namespace {

using stage::Mirror;

/// A host with its own folder. A fake of the network reads the other's folder.
struct StageHost : StageFixture {
  static constexpr UnixTime day = 86400;

  explicit StageHost(const std::string& name, const StageKeys& keys = {})
      : manifest(build(keys)), mirror(root, name) {}

  std::string offer() { return mirror.offer(manifest, now).index; }

  Mirror::Copied copy(const std::string& index, const Path& from) {
    const auto fetch = [&](const std::string& path, const stage::Fingerprint& wanted) -> Result<std::string> {
      const auto content = read_file(from / path, wanted.size);
      if (content.transform(stage::sha1_of) != wanted.sha1) return fail("cannot fetch {}", path);
      return *content;
    };
    return mirror.copy(index, fetch, now);
  }

  Mirror::Copied copy_from(StageHost& other) { return copy(other.offer(), other.root); }

  void edit(const std::string& line) const { std::ofstream(root / "nodes.blacklist", std::ios::app) << line; }
  [[nodiscard]] std::string blacklist() const { return read(root / "nodes.blacklist"); }

  [[nodiscard]] UnixTime last_use(const std::string& name) const {
    struct stat status{};
    REQUIRE(::stat((root / name).c_str(), &status) == 0);
    return status.st_mtime;
  }

  UnixTime now = Now::from_system().unix_time;
  Manifest manifest;
  Mirror mirror;
};

void exchange_stages(StageHost& a, StageHost& b) {
  CHECK(a.copy_from(b).troubles.empty());
  CHECK(b.copy_from(a).troubles.empty());
}

TEST_CASE("mirror: a new host gets all that earlier requests name, and nothing that is not ours") {
  StageHost a("a");
  std::ofstream(a.home.path() / "motd") << "hello";
  const auto earlier = a.build({.top = "start: Old", .group = "files: [{path: motd, const: false}]"});
  std::ofstream(a.root / "description.o1a2B3.cfg") << "a Python Frontend's";
  StageHost b("b");
  REQUIRE(!stage::keep_alive(b.configure(), earlier));

  const auto copied = b.copy_from(a);
  CHECK(copied.troubles.empty());
  CHECK(copied.files > 0);
  CHECK(b.offer() == a.offer());
  CHECK(b.copy_from(a).files == 0);
  CHECK(stage::keep_alive(b.configure(), earlier));
  CHECK(StageHost::read(b.group / "motd") == "hello");
  CHECK(!exists(b.root / "description.o1a2B3.cfg"));
}

TEST_CASE("mirror: copying prolongs no file's life, but the other's use does") {
  StageHost a("a");
  StageHost b("b");
  const auto earlier = a.build({.top = "start: Old"});
  const auto& name = earlier.at("main").descript_file;
  REQUIRE(stage::set_last_use(a.root / name, a.now - (7 * StageHost::day)));
  exchange_stages(a, b);
  exchange_stages(a, b);
  CHECK(a.last_use(name) == a.now - (7 * StageHost::day));
  CHECK(b.last_use(name) == a.last_use(name));

  a.now = b.now = a.now + (2 * StageHost::day);
  SUBCASE("what one has pruned does not come back") {
    remove(a.root / name);
    exchange_stages(a, b);
    CHECK(!exists(a.root / name));
  }
  SUBCASE("what one uses stays, also while its next index cannot be had") {
    a.manifest = earlier;
    exchange_stages(a, b);
    CHECK(b.last_use(name) == b.now);
    b.now += StageHost::day;
    CHECK(b.copy(std::string(40, 'f'), a.root).troubles.contains("download"));
    CHECK(b.last_use(name) == b.now);
  }
}

TEST_CASE("mirror: damage is not offered, and is mended from the other host") {
  StageHost a("a");
  StageHost b("b");
  const auto file = StageHost::find(a.root, "constants");
  const auto sound = StageHost::read(file);
  std::ofstream(file) << "rot";
  CHECK(a.mirror.offer(a.manifest, a.now).troubles["damage"] == Has{"does not match its name"});
  CHECK(b.copy_from(a).files == 0);
  CHECK(a.copy_from(b).files == 1);
  CHECK(StageHost::read(file) == sound);
  CHECK(a.mirror.offer(a.manifest, a.now).troubles.empty());
}

TEST_CASE("mirror: a file that cannot be had holds up no other") {
  StageHost a("a", {.top = "start: New"});
  StageHost b("b");
  const auto index = a.offer();
  remove(StageHost::find(a.root, "constants"));
  CHECK(b.copy(index, a.root).troubles["download"] == Has{"constants."});
  CHECK(b.copy(index, a.root).troubles["download"] == Has{"constants."});
  CHECK(exists(b.root / a.manifest.at("main").descript_file));
}

TEST_CASE("mirror: a shared folder needs no download") {
  StageHost a("a");
  Mirror b(a.root, "b");
  a.edit("node1\n");
  const auto copied = b.copy(a.offer(), {}, a.now);
  CHECK(copied.troubles.empty());
  CHECK(b.offer(a.manifest, a.now).index == a.offer());
}

TEST_CASE("mirror: an edit on either host reaches the other, and so does its undoing") {
  StageHost a("a");
  StageHost b("b");
  const auto original = a.blacklist();
  a.edit("node1\n");
  exchange_stages(a, b);
  b.edit("node2\n");
  exchange_stages(a, b);
  a.build();
  CHECK(a.blacklist() == original + "node1\nnode2\n");
  std::ofstream(a.root / "nodes.blacklist") << original;
  exchange_stages(a, b);
  CHECK(a.blacklist() == original);
  CHECK(b.blacklist() == original);
}

TEST_CASE("mirror: two different edits are both kept and reported, until the copies agree") {
  StageHost a("a");
  StageHost b("b");
  a.edit("node1\n");
  SUBCASE("made at the same time") {}
  SUBCASE("though one host has lost its stage since it edited") {
    exchange_stages(a, b);
    b.edit("node0\n");
    exchange_stages(a, b);
    remove_all(b.root);
    b.build();
  }
  b.edit("node2\n");
  CHECK(a.copy_from(b).troubles["nodes.blacklist"] == Has{"was edited on both hosts"});
  CHECK(b.copy_from(a).troubles["nodes.blacklist"] == Has{"was edited on both hosts"});
  CHECK(a.blacklist() == Has{"node1"});
  CHECK(b.blacklist() == Has{"node2"});

  a.edit("node2\n");
  std::ofstream(b.root / "nodes.blacklist") << a.blacklist();
  exchange_stages(a, b);
  b.edit("node3\n");
  exchange_stages(a, b);
  CHECK(a.blacklist() == Has{"node2\nnode3"});
}

TEST_CASE("mirror: an edit that cannot be served is not overwritten") {
  StageHost a("a");
  StageHost b("b");
  a.edit("node1\n");
  b.edit("node2\n");
  REQUIRE(::chmod((b.root / "nodes.blacklist").c_str(), 0600) == 0);
  CHECK(b.copy_from(a).troubles["nodes.blacklist"] == Has{"not readable by all"});
  CHECK(b.blacklist() == Has{"node2"});
}

TEST_CASE("mirror: each host follows its own source, and a difference is reported meanwhile") {
  StageHost a("a");
  StageHost b("b");
  const auto restage = [](StageHost& host, const std::string& content) {
    std::ofstream(host.home.path() / "motd") << content;
    host.manifest = host.build({.top = "files: [{path: motd, const: false}]"});
  };
  restage(a, "one");
  SUBCASE("staged on both") { restage(b, "one"); }
  SUBCASE("first copied from the other") {}
  exchange_stages(a, b);
  restage(a, "two!");
  CHECK(b.copy_from(a).troubles["motd"] == Has{"another source"});
  restage(b, "two!");
  exchange_stages(a, b);
}

TEST_CASE("mirror: an index names only what a build could have written") {
  const auto sha1 = stage::sha1_of("x");
  const auto parses = [](const std::string& line) {
    return stage::Index::parse("glidepath stage index 1\n" + line).has_value();
  };
  const auto name = fmt::format("a.{}.sh", sha1.substr(0, 20));
  CHECK(parses(fmt::format("signed group_x/{} {} 1 in-use\neditable motd {} 1 a/1=2", name, sha1, sha1)));
  for (const auto* folder : {"../", "/", "other/", "group_x/../", "group_x/y/", "."})
    CHECK(!parses(fmt::format("signed {}{} {} 1 5", folder, name, sha1)));
  CHECK(!parses(fmt::format("signed {} {} 1 5", name, stage::sha1_of("y"))));
  CHECK(!parses(fmt::format("signed {} {} 1073741825 5", name, sha1)));
  CHECK(!parses(fmt::format("signed motd {} 1 5", sha1)));
  CHECK(!parses(fmt::format("editable {} {} 1", name, sha1)));
  CHECK(!parses(fmt::format("editable .lock {} 1", sha1)));
  CHECK(!parses(fmt::format("editable motd {} 1 a=-1", sha1)));
  CHECK(!stage::Index::parse("glidepath stage index 2\n"));
}

TEST_CASE("mirror: nothing is written through a link") {
  StageHost a("a", {.group = "start: New"});
  StageHost b("b");
  rename(b.group, b.home.path() / "elsewhere");
  create_directory_symlink(b.home.path() / "elsewhere", b.group);
  CHECK(b.copy_from(a).troubles["download"] == Has{"is a link"});
}

TEST_CASE("mirror: the peer is found by its listen address, its name or the stage's URL") {
  const StageHost a("a");
  const ReservedPort reserved;
  const auto port = reserved.number();
  const auto server = stage::serve_files({"127.0.0.1", port}, a.root, "http://stage.example.org/stage");
  REQUIRE(server);
  const stage::Fingerprint wanted{stage::sha1_of(a.blacklist()), a.blacklist().size()};
  const auto fetch = [&](const std::string& host, const std::string& instance, const std::string& listen) {
    const auto with_port = [&](const std::string& name) { return fmt::format("{}:{}", name, port); };
    return stage::PeerServer(
               {"http://" + with_port(host) + "/stage", instance, listen.empty() ? "" : with_port(listen)},
               {})
        .fetch("nodes.blacklist", wanted);
  };
  const std::string nobody = "127.0.0.9";
  CHECK(fetch(nobody, nobody, "127.0.0.1"));
  CHECK(fetch(nobody, "127.0.0.1", "0.0.0.0"));
  CHECK(fetch("127.0.0.1", nobody, "[::]"));
  CHECK(fetch(nobody, "127.0.0.1", ""));
  CHECK(fetch(nobody, nobody, "0.0.0.0").error_or("") == Has{"at 127.0.0.9 (Connection refused)"});

  // The server takes the shared name as Host, and a wrong answer is told from none.
  const auto shared = fmt::format("http://stage.example.org:{}/stage/", port);
  const auto get = [&](const std::string& name, const std::string& via) {
    return http::get({.url = shared + name, .timeout = Seconds{60}, .via = via});
  };
  CHECK(get("nodes.blacklist", "127.0.0.1").value_or("") == a.blacklist());
  CHECK(get("missing", "127.0.0.1").error().connected);
  CHECK(!get("nodes.blacklist", nobody).error().connected);

  a.edit("node1\n");
  CHECK(!fetch(nobody, nobody, "127.0.0.1"));
}

}  // namespace
}  // namespace glidepath::testing
