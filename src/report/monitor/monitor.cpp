#include "report/monitor/monitor.hpp"

#include "base/log.hpp"
#include "base/process/allowance.hpp"
#include "base/waiting.hpp"

namespace glidepath::monitor {
namespace {

// A client that reads slowly keeps its document in memory, so the whole response has a deadline too.
http::Server::Limits limits() {
  return {.connections = process::Allowance::of_this_process().monitor_connections,
          .request_time = Seconds{10},
          .stall_time = Seconds{20},
          .response_time = Seconds{120},
          .private_on_loopback = true};
}

}  // namespace

Result<> Monitor::move_to(const Address& address) {
  if (address == address_) return {};
  server_.reset();  // First, since the new address may overlap the old.
  address_.reset();
  listening_ = false;
  if (!address) return {};

  auto server = http::Server::start(
      "the monitor", *address, [this](std::string_view target) { return endpoints_.respond(target); },
      limits());
  if (!server) return fail("monitor.listen: {}", server.error());
  server_ = *std::move(server);
  address_ = address;
  listening_ = true;
  return {};
}

void Monitor::return_to(const Address& address) {
  if (const auto moved = move_to(address); !moved) log::error("{}; reload to try again", moved.error());
}

void Monitor::watch(Ask ask) {
  poller_ = std::jthread([this, ask = std::move(ask)](const std::stop_token& stop) { poll(ask, stop); });
}

// One request at a time, so that none pile up in the mailbox of a slow supervisor.
void Monitor::poll(const Ask& ask, const std::stop_token& stop) {
  const auto mailslot = std::make_shared<Mailslot<cycle::Status>>();
  for (; !stop.stop_requested(); pause(poll_interval_, stop)) {
    if (!listening_ && !subscribed_) {
      cache_.forget_answer();
      continue;
    }
    cache_.mark_polled(Now::from_system().instant);
    ask([mailslot](cycle::Status status) { mailslot->put(std::move(status)); });
    if (auto status = mailslot->take(stop)) {
      observer_.note_status(*status);
      cache_.note_answer(*std::move(status));
    }
  }
}

}  // namespace glidepath::monitor
