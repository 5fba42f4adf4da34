#include "daemon/control_protocol.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/crypto.hpp"
#include "config/load.hpp"
#include "config/tiers.hpp"
#include "report/struct_json.hpp"
#include "version.hpp"

namespace glidepath::daemon {
namespace {

Result<std::optional<Descriptor>> connect_to(const Path& state_dir, const timeval& patience) {
  const Descriptor folder(::open(state_dir.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (folder) {
    Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    control_socket_in(folder).copy(address.sun_path, sizeof address.sun_path - 1);
    ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return socket;
  }
  if (errno == ENOENT || errno == ECONNREFUSED) return std::nullopt;
  return fail("cannot reach the service through {}: {}", state_dir.string(), last_error());
}

Result<std::optional<Json>> exchange(const Descriptor& socket, const Json& request, Seconds patience) {
  std::string reply;
  std::array<char, 65536> block{};
  ssize_t count = write_all(socket.get(), dump(request) + '\n') ? 1 : 0;
  while (count > 0 && !reply.ends_with('\n')) {
    count = ::read(socket.get(), block.data(), block.size());
    if (count > 0) reply.append(block.data(), static_cast<std::size_t>(count));
  }
  if (count < 0 && errno == EAGAIN)
    return fail("the service did not answer within {}", format_duration(patience));
  auto answer = Json::parse(reply, nullptr, false);
  if (!reply.ends_with('\n') || !answer.is_object())
    return fail("the service stopped before it had answered");
  if (answer.contains("error")) return std::unexpected(answer["error"].get<std::string>());
  return std::optional<Json>(std::move(answer));
}

/// Root takes the rights of whoever is at the other end for good. Anyone else must trust that user already.
Result<> have_no_more_rights_than_peer(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    return fail("cannot tell whose the service is: {}", last_error());
  if (peer.uid == 0 || peer.uid == ::geteuid()) return {};
  std::vector<gid_t> groups(NGROUPS_MAX);
  size = NGROUPS_MAX * sizeof(gid_t);
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0 ||
      ::setgroups(size / sizeof(gid_t), groups.data()) != 0 || ::setgid(peer.gid) != 0 ||
      ::setuid(peer.uid) != 0)
    return fail("cannot act as the service's user, {}: {}", peer.uid, last_error());
  return {};
}

template <class Answer>
Result<Answer> required(Result<std::optional<Answer>> answer, const Path& state_dir) {
  if (!answer) return std::unexpected(answer.error());
  if (!*answer) return fail("no service is running with state_dir {}", state_dir.string());
  return **std::move(answer);
}

Result<std::string> message_from(const Path& state_dir, const char* command, Seconds patience) {
  return required(ask_service(state_dir, {{"command", command}}, patience), state_dir)
      .transform([](const Json& answer) { return answer.at("message").get<std::string>(); });
}

}  // namespace

std::string control_socket_in(const Descriptor& state_dir) {
  return fmt::format("/proc/self/fd/{}/control.sock", state_dir.get());
}

Json to_json(const cycle::OperatorCommand& command) {
  auto periods = Json::array();
  for (const auto& period : command.periods) periods.push_back({period.start, or_null(period.end)});
  return {{"command", to_string(command.verb)},
          {"periods", periods},
          {"source", command.source},
          {"kind", command.kind ? to_string(*command.kind) : ""},
          {"group", command.scope.group},
          {"entry", command.scope.entry},
          {"site", command.scope.site},
          {"reason", command.reason},
          {"tier", command.tier},
          {"spent", command.spent},
          {"for", or_null(command.duration.transform(format_duration))}};
}

Result<cycle::OperatorCommand> command_from(const Json& request) try {
  const auto verb = enum_named<cycle::OperatorCommand::Verb>(request.at("command").get<std::string>());
  if (!verb) return fail("the service does not know this command");
  cycle::OperatorCommand command{.verb = *verb,
                                 .source = request.at("source"),
                                 .scope = {request.at("group"), request.at("entry"), request.at("site")},
                                 .reason = request.at("reason"),
                                 .tier = request.value("tier", "")};
  const auto spent = config::parse_amount(dump(request.value("spent", Json(0))));
  if (!spent) return std::unexpected(spent.error());
  command.spent = *spent;
  const auto kind = enum_named<SourceId::Kind>(request.value("kind", ""));
  if (kind && SourceId::traits_of(*kind).can_be_ignored) command.kind = kind;
  for (const auto& period : request.at("periods")) {
    const UnixTime start = period.at(0);
    const auto end = period.at(1).is_null() ? std::nullopt : std::optional<UnixTime>(period.at(1));
    // The state could not be read back with such a time in it.
    if (start < 0 || end.value_or(start) < start || end.value_or(start) > UnixTime{1} << 40U)
      return fail("a period's start or end is out of range");
    command.periods.push_back({{}, start, end});
  }
  if (request.at("for").is_null()) return command;
  return parse_duration(request.at("for").get<std::string>()).transform([&](Seconds duration) {
    command.duration = duration;
    return command;
  });
} catch (const Json::exception&) {
  return fail("the request is malformed");
}

Json parse_request(std::string_view line) try { return parse_shallow(line); } catch (const std::exception&) {
  return {};
}

Result<std::optional<Json>> ask_service(const Path& state_dir, const Json& request, Seconds patience) {
  const auto socket = connect_to(state_dir, {.tv_sec = patience.count(), .tv_usec = 0});
  if (!socket) return std::unexpected(socket.error());
  if (!*socket) return std::nullopt;
  return exchange(**socket, request, patience);
}

Result<report::StatusReport> read_status(const Json& status) {
  const auto version = status.find("version");
  const bool told = version != status.end() && version->is_string();
  if (told && *version == GLIDEPATH_VERSION) return report::status_from_json(status);
  return fail("the running service is {}, and this program is version {}; restart the service",
              told ? "version " + version->get<std::string>() : "another version", GLIDEPATH_VERSION);
}

Result<Json> status_of_any_version(const Path& state_dir) {
  return required(ask_service(state_dir, {{"command", "status"}}), state_dir);
}

bool service_is_running(const Path& state_dir) { return status_of_any_version(state_dir).has_value(); }

Result<std::optional<report::StatusReport>> status_if_running(const Path& state_dir) {
  const auto status = ask_service(state_dir, {{"command", "status"}});
  if (!status) return std::unexpected(status.error());
  if (!*status) return std::nullopt;
  return read_status(**status);
}

Result<report::StatusReport> fetch_status(const Path& state_dir) {
  return required(status_if_running(state_dir), state_dir);
}

// In base64, since neither a path nor a comment need be UTF-8.
Json to_json(const cycle::Setup& setup) {
  auto manifest = Json::object();
  for (const auto& [group, web] : *setup.manifest) manifest[group] = report::json_of(web);
  return {{"file", crypto::base64url(setup.config->file.string())},
          {"text", crypto::base64url(setup.config->text)},
          {"manifest", manifest}};
}

Result<cycle::Setup> become_service_user_and_fetch_setup(const Path& state_dir) try {
  constexpr Seconds patience{10};
  const auto socket = required(connect_to(state_dir, {.tv_sec = patience.count(), .tv_usec = 0}), state_dir);
  if (!socket) return std::unexpected(socket.error());
  if (const auto safe = have_no_more_rights_than_peer(*socket); !safe) return std::unexpected(safe.error());
  const auto answer = required(exchange(*socket, {{"command", "setup"}}, patience), state_dir);
  if (!answer) return std::unexpected(answer.error());
  const auto decoded = [&](const char* key) {
    return crypto::from_base64url(answer->at(key).get<std::string>()).value_or("");
  };
  const auto loaded = config::load_text_only(decoded("file"), decoded("text"));
  if (!loaded.config) return fail("the service's configuration cannot be read: {}", loaded.errors.front());
  const auto manifest = std::make_shared<Manifest>();
  for (const auto& [group, web] : answer->at("manifest").items())
    manifest->emplace(group, report::from_json_as<WebAddress>(web));
  return cycle::Setup{loaded.config, manifest};
} catch (const Json::exception&) {
  return fail("the service's answer is malformed");
}

Result<report::JobsReport> fetch_jobs(const Path& state_dir, const std::optional<std::string>& owner) {
  auto jobs = required(ask_service(state_dir, {{"command", "jobs"}, {"owner", or_null(owner)}}), state_dir)
                  .and_then(report::jobs_from_json);
  if (jobs) return jobs;
  // The status says so if the service is of another version.
  return fetch_status(state_dir).and_then([&](const auto&) { return jobs; });
}

Result<std::string> request_reload(const Path& state_dir) {
  if (const auto status = fetch_status(state_dir); !status) return std::unexpected(status.error());
  return message_from(state_dir, "reload", std::chrono::minutes{10});
}

Result<std::string> request_handover(const Path& state_dir) {
  return message_from(state_dir, "handover", Seconds{10});
}

}  // namespace glidepath::daemon
