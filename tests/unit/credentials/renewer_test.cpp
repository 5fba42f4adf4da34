#include "publish/credentials/renewer.hpp"

#include "base/log.hpp"
#include "fixture.hpp"

namespace glidepath::testing {
namespace {

using How = process::Exit::How;

/// A Renewer whose children end when the test says so.
class RenewerFixture : public CredentialsFixture, private process::Launcher {
 public:
  RenewerFixture() { offer("A", "grid_proxy", {{"GlideinParamCONTINUE_IF_NO_PROXY", std::string("True")}}); }
  ~RenewerFixture() override { log::redirect(previous_sink_); }

  /// Begins a cycle so many seconds later, and returns how many commands that started.
  std::size_t cycle(UnixTime later = 60, bool may_store = true) {
    now += later;
    const auto before = launched.size();
    renewer.start_due(*config, may_store);
    return launched.size() - before;
  }

  void end(process::Exit exit) {
    std::exchange(on_exit_, nullptr)(std::move(exit));
    commands = renewer.results();
  }

  std::vector<process::Command> launched;
  int children = 0;
  int results = 0;
  bool files_hang = false;
  std::vector<std::function<void()>> reads;  // That wait meanwhile.
  credentials::Renewer renewer{
      {.launcher = *this,
       .now = [this] { return Now{Instant(Seconds{now}), now}; },
       .post = [](const std::function<void()>& function) { function(); }},
      [this](std::function<void()> job) { files_hang ? reads.push_back(std::move(job)) : job(); },
      [this] { ++results; }};

 private:
  struct Counted : Child {
    explicit Counted(int& count) : count(++count) {}
    ~Counted() override { --count; }
    int& count;
  };

  std::unique_ptr<Child> launch(process::Command command,
                                std::function<void(process::Exit)> on_exit) override {
    launched.push_back(std::move(command));
    on_exit_ = std::move(on_exit);
    return std::make_unique<Counted>(children);
  }

  std::function<void(process::Exit)> on_exit_;
  log::Sink previous_sink_ = log::redirect([](log::Level, std::string_view) {});
};

constexpr auto token_command = "{type: scitoken, name: vault, command: [bin/get, --vo, my vo], timeout: 5s}";
constexpr auto renewed_proxy = "{type: grid_proxy, file: proxy, renew: {command: renew}}";

TEST_CASE_FIXTURE(RenewerFixture, "a token command runs once, and again at half of the token's life") {
  configure(token_command,
            "credentials: [{type: scitoken, name: same, command: [bin/get, --vo, my vo], timeout: 5s}]");
  REQUIRE(cycle() == 1);
  CHECK(launched[0].arguments == std::vector<std::string>{home.path() / "bin/get", "--vo", "my vo"});
  CHECK(launched[0].timeout == Seconds{5});
  CHECK(cycle() == 0);
  CHECK(renewer.busy());
  CHECK(publish().skipped == Says{"is waiting for its first token"});

  const auto first = token(3600);
  end({.output = first + '\n'});
  CHECK(results == 1);
  CHECK(!renewer.busy());
  CHECK(publish().requests.at(0).secrets.at("frontend_scitoken") == first);
  CHECK(cycle(1740) == 0);
  CHECK(cycle() == 1);
}

TEST_CASE_FIXTURE(RenewerFixture,
                  "a failing command is told without its output, and the last token serves on") {
  configure(token_command);
  cycle();
  const auto good = token(7200);
  end({.output = good});
  now += 3600;
  const std::vector<std::pair<process::Exit, std::string>> failures{
      {{.code = 3, .output = token(9000), .errors = "hunter2"}, "exited with status 3"},
      {{.how = How::timed_out, .errors = "hunter2"}, "did not end within 5s"},
      {{.how = How::not_started, .errors = "no such program"}, "cannot start: no such program"},
      {{.output = "hunter2"}, "does not hold a token"},
      {{.output = token(1)}, "expired at"}};
  for (const auto& [exit, why] : failures) {
    REQUIRE(cycle(300) == 1);
    end(exit);
    const auto sent = publish();
    CHECK(sent.warnings == Says{why});
    CHECK(!sent.warnings.contains("hunter2"));
    CHECK(sent.problems == "");
    CHECK(sent.requests.at(0).secrets.at("frontend_scitoken") == good);
  }
  CHECK(cycle(240) == 0);
  CHECK(cycle(3600) == 1);
  CHECK(publish().requests.empty());
  end({.output = token_with(fmt::format(R"("nbf":{},"exp":{})", now + 5, now + 3600))});
  CHECK(publish().warnings == "");
}

TEST_CASE_FIXTURE(RenewerFixture, "a proxy is renewed when it is missing or in the last third of its life") {
  configure(renewed_proxy);
  CHECK(cycle(0, /*may_store=*/false) == 0);
  CHECK(publish().problems == Says{"the running service renews it with renew"});
  REQUIRE(cycle() == 1);
  put_proxy("proxy", 9000);
  end({});
  CHECK(publish().sizes() == "10/35");
  CHECK(cycle(5999) == 0);
  REQUIRE(cycle(1) == 1);
  CHECK(publish().warnings == "");

  end({});
  CHECK(publish().warnings == Says{"renew succeeded, but the proxy"});
  put_proxy("proxy", 9000);
  CHECK(cycle() == 0);
  CHECK(!renewer.results().begin()->second.failure);
}

TEST_CASE_FIXTURE(RenewerFixture, "a credential's files are read only on the file thread, once at a time") {
  configure(renewed_proxy);
  files_hang = true;
  CHECK(cycle() + cycle() == 0);
  REQUIRE(reads.size() == 1);
  SUBCASE("the read ends") {
    std::exchange(reads, {}).front()();
    CHECK(launched.size() == 1);
    end({});
    CHECK((reads.size() == 1 && results == 0));
  }
  SUBCASE("a reload drops the credential first") {
    configure("");
    cycle();
    reads.front()();
    CHECK(launched.empty());
  }
}

TEST_CASE_FIXTURE(RenewerFixture, "a reload kills a command that is no longer configured") {
  configure(token_command);
  cycle();
  CHECK(children == 1);
  configure("");
  cycle();
  CHECK(children == 0);
  end({.output = token(3600)});
  CHECK(commands.empty());
}

}  // namespace
}  // namespace glidepath::testing
