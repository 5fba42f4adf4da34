#include "monitor/monitor.hpp"

#include "util/log.hpp"
#include "util/waiting.hpp"

namespace glidepath::monitor {
namespace {

// A client that trickles keeps its document in memory, so the whole response has a deadline too.
constexpr http::Server::Limits limits{.connections = 256,
                                      .request_time = Seconds{10},
                                      .stall_time = Seconds{20},
                                      .response_time = Seconds{120}};

}  // namespace

Result<> Monitor::move_to(const Address& address) {
  if (address == address_) return {};
  server_.reset();  // First, since the new address may overlap the old.
  address_.reset();
  listening_ = false;
  if (!address) return {};

  auto server = http::Server::start(
      "the monitor", *address, [this](std::string_view target) { return endpoints_.respond(target); },
      limits);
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
  asker_ =
      std::jthread([this, ask = std::move(ask)](const std::stop_token& stop) { keep_asking(ask, stop); });
}

// One question at a time, so that none pile up before a supervisor that is slow.
void Monitor::keep_asking(const Ask& ask, const std::stop_token& stop) {
  const auto letterbox = std::make_shared<Letterbox<service::Report>>();
  for (; !stop.stop_requested(); pause(between_questions_, stop)) {
    if (!listening_) {
      board_.forget_answer();
      continue;
    }
    board_.note_question(Now::from_system().instant);
    ask([letterbox](service::Report report) { letterbox->put(std::move(report)); });
    if (auto report = letterbox->take(stop)) board_.note_answer(*std::move(report));
  }
}

}  // namespace glidepath::monitor
