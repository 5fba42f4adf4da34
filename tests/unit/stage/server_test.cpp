#include <arpa/inet.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/crypto.hpp"
#include "base/http/fetch.hpp"
#include "fixture.hpp"
#include "publish/stage/file_server.hpp"
#include "support/reserved_port.hpp"

namespace glidepath::testing {
namespace {

namespace fs = std::filesystem;
using http::Server;
using namespace std::chrono_literals;

/// A raw connection, which can send what no library would, and can stop reading.
class Client {
 public:
  Client(std::uint16_t port, std::string_view request)
      : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval patience{.tv_sec = 30, .tv_usec = 0};
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    REQUIRE(::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    send(request);
  }

  void send(std::string_view bytes) const {
    REQUIRE(::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes));
  }

  /// Waits for some bytes. None means that the server has hung up.
  [[nodiscard]] std::string receive() const {
    std::array<char, 65536> block{};
    const auto count = ::recv(socket_.get(), block.data(), block.size(), 0);
    REQUIRE_MESSAGE(count >= 0, last_error());
    return {block.data(), static_cast<std::size_t>(count)};
  }

  [[nodiscard]] std::string receive_all() const {
    std::string all;
    for (auto more = receive(); !more.empty(); more = receive()) all += more;
    return all;
  }

  [[nodiscard]] bool has_input() const {
    pollfd wanted{socket_.get(), POLLIN, 0};
    return ::poll(&wanted, 1, 0) > 0;
  }

 private:
  Descriptor socket_;
};

std::string get(std::string_view target) { return fmt::format("GET {} HTTP/1.0\r\n\r\n", target); }

std::string body_of(const std::string& response) { return response.substr(response.find("\r\n\r\n") + 4); }

struct Served : StageFixture {
  // More than the kernel buffers, so that a client which stops reading stops the sending.
  static constexpr std::size_t huge = std::size_t{64} << 20U;

  Served() {
    home.write(root / "a.txt", "hello");
    fs::resize_file(home.write(root / "huge", ""), huge);
    start({});
  }

  void start(const Server::Limits& limits) {
    server.reset();
    server = stage::serve_files({"127.0.0.1", port}, root, "http://vo/web/stage", limits).value();
  }

  [[nodiscard]] std::string ask(std::string_view request) const {
    return Client(port, request).receive_all();
  }
  [[nodiscard]] std::string status(std::string_view request) const { return ask(request).substr(9, 3); }
  [[nodiscard]] std::string url(std::string_view name) const {
    return fmt::format("http://127.0.0.1:{}/web/stage/{}", port, name);
  }

  std::unique_ptr<Server> server;
  ReservedPort reserved;
  std::uint16_t port = reserved.number();
};

TEST_CASE_FIXTURE(Served, "proxies may keep a signed file, and nothing else") {
  const auto web = build().at("main");
  const auto response = ask(get("/web/stage/group_main/" + web.group_descript_file));
  CHECK(response == Has{"Cache-Control: public, max-age=86400, immutable\r\n"});
  CHECK(response == Has{" GMT\r\n"});
  CHECK(body_of(response) == read(group / web.group_descript_file));
  CHECK(ask(get("/web/stage/nodes.blacklist")) == Has{"Cache-Control: no-cache\r\n"});
  CHECK(ask(get("/web/stage/a.0123456789abcdef0123")) == Has{"Cache-Control: no-store\r\n"});
}

TEST_CASE_FIXTURE(Served, "one connection takes several requests, in the forms that proxies send") {
  const auto responses =
      ask("HEAD /web/stage/a.txt?x=1 HTTP/1.1\r\n\r\n" + get("http://vo:80/web/stage//a.txt"));
  CHECK(responses == Has{"Content-Length: 5\r\n"});
  CHECK(body_of(responses).starts_with("HTTP/1.1 200 OK\r\n"));
  CHECK(body_of(body_of(responses)) == "hello");
}

TEST_CASE_FIXTURE(Served, "nothing but a plain file inside the folder is served") {
  home.write(root / "../secret", "x");
  home.write(root / ".hidden", "x");
  home.write(group / "b.txt", "x");
  fs::create_symlink("../secret", root / "link");
  fs::create_symlink("..", root / "up");
  REQUIRE(::mkfifo((root / "fifo").c_str(), 0644) == 0);
  for (const std::string name :
       {"", "group_main", "group_main/", "../secret", "%2e%2e/secret", "..%2fsecret",
        "group_main/../../secret", "link", "up/secret", ".hidden", "fifo", "a.txt/x"}) {
    CHECK_MESSAGE(status(get("/web/stage/" + name)) == "404", name);
  }
  for (const std::string target : {"/", "/a.txt", "/web", "/web/secret", "/web/stagea.txt", "http://", "*"}) {
    CHECK_MESSAGE(status(get(target)) == "404", target);
  }
}

TEST_CASE_FIXTURE(Served, "oversized and malformed requests are refused") {
  const auto of_size = [](std::size_t size) {
    auto request = std::string("GET /web/stage/a.txt HTTP/1.0\r\nX: ");
    request.resize(size - 4, 'x');
    return request + "\r\n\r\n";
  };
  CHECK(status(of_size(8192)) == "200");
  CHECK(status(of_size(8193)) == "431");
  CHECK(status(get("/" + std::string(100'000, 'a'))) == "431");
  CHECK(status("GET /web/stage/a.txt HTTP/1.1\r\nContent-Length: 1\r\n\r\nx") == "413");
  CHECK(status("GET /web/stage/a.txt HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n") == "413");
  CHECK(status("GET /web/stage/a.txt HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n") == "413");
  CHECK(ask("PUT /web/stage/a.txt HTTP/1.1\r\n\r\n") == Has{"Allow: GET, HEAD"});
  CHECK(status("\x16\x03\x01 hello\r\n\r\n") == "400");
}

TEST_CASE_FIXTURE(Served, "a thousand pilots at once are served, though some are slow") {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  REQUIRE(::setrlimit(RLIMIT_NOFILE, &descriptors) == 0);
  start({.request_time = 10min, .stall_time = 10min});
  const auto content = crypto::random_bytes(100'000);
  home.write(root / "b.bin", content);

  std::vector<Client> not_reading, not_done_asking, quick;
  for (int i = 0; i < 20; ++i) not_reading.emplace_back(port, get("/web/stage/huge"));
  for (int i = 0; i < 180; ++i) not_done_asking.emplace_back(port, "GET /web/stage/b.bin HT");
  for (int i = 0; i < 800; ++i) quick.emplace_back(port, get("/web/stage/b.bin"));

  // No client is closed before the end, so all of them are connected when the last one is answered.
  const auto is_served = [&](const Client& client) { return body_of(client.receive_all()) == content; };
  CHECK(std::ranges::count_if(quick, is_served) == 800);
  for (const auto& client : not_done_asking) client.send("TP/1.0\r\n\r\n");
  CHECK(std::ranges::count_if(not_done_asking, is_served) == 180);
  CHECK(body_of(not_reading.front().receive_all()).size() == huge);
  server.reset();
  CHECK(logged.empty());
}

TEST_CASE_FIXTURE(Served, "past the limit, a pilot waits for a place") {
  start({.connections = 1, .request_time = 10min, .stall_time = 10min});
  auto first = std::make_optional<Client>(port, get("/web/stage/huge"));
  const Client second(port, "GET /web/stage/a.txt HTTP/1.1\r\n\r\n");
  for (std::size_t taken = 0; taken < huge / 4;) taken += first->receive().size();
  CHECK_FALSE(second.has_input());
  first.reset();
  CHECK(body_of(second.receive_all()) == "hello");
  server.reset();
  CHECK(logged == Has{"all 1 connections are in use"});
}

TEST_CASE_FIXTURE(Served, "a client that falls silent loses its place") {
  SUBCASE("while asking") {
    start({.request_time = 50ms});
    CHECK(ask("GET /web/st").empty());
  }
  SUBCASE("while reading") {
    SUBCASE("for too long at a time") { start({.connections = 1, .stall_time = 200ms}); }
    SUBCASE("for too long in all") { start({.connections = 1, .stall_time = 10min, .response_time = 1s}); }
    const Client stalled(port, get("/web/stage/huge"));
    CHECK(status(get("/web/stage/a.txt")) == "200");
    CHECK(stalled.receive_all().size() < huge);
  }
}

TEST_CASE_FIXTURE(Served, "a file cut short while it is sent ends the connection") {
  const Client client(port, "GET /web/stage/huge HTTP/1.1\r\n\r\n");
  CHECK(client.receive() == Has{fmt::format("Content-Length: {}", huge)});
  fs::resize_file(root / "huge", 0);
  CHECK(client.receive_all().size() < huge);
}

TEST_CASE_FIXTURE(Served, "a server stops with clients connected, and the next one gets its port") {
  const http::Listen listen{"127.0.0.1", port};
  CHECK(stage::serve_files(listen, root, "http://vo").error_or("") == Has{"Address already in use"});
  const Client client(port, get("/web/stage/huge"));
  CHECK_FALSE(client.receive().empty());
  server.reset();
  server = stage::serve_files(listen, root, "http://vo").value();
  CHECK(body_of(ask(get("/a.txt"))) == "hello");
}

TEST_CASE_FIXTURE(Served, "a port is free again even while a starting child has a copy of its socket") {
  const auto child = ::fork();
  REQUIRE(child >= 0);
  while (child == 0) ::pause();
  server.reset();
  CHECK(stage::serve_files({"127.0.0.1", port}, root, "http://vo").error_or("").empty());
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

TEST_CASE_FIXTURE(Served, "fetch gives the body, or says what happened") {
  CHECK(http::fetch(url("a.txt"), 30s).value_or("") == "hello");
  CHECK(http::fetch(url("b.txt"), 30s).error_or("") == Has{"b.txt: the server answered 404"});
  CHECK(http::fetch(url("huge"), 30s).error_or("") == Has{"body limit exceeded"});
  CHECK(http::fetch("file:///dev/null", 30s).error_or("") == Has{"\"file\""});

  start({.connections = 0});
  CHECK(http::fetch(url("a.txt"), 1s).error_or("") == Has{"no complete answer within 1s"});
  server.reset();
  CHECK(http::fetch(url("a.txt"), 30s).error_or("") == Has{"Connection refused"});
}

}  // namespace
}  // namespace glidepath::testing
