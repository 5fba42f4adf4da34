#include "daemon/control_server.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <deque>

#include "base/process/allowance.hpp"
#include "daemon/control_protocol.hpp"
#include "report/build_report.hpp"

namespace glidepath::daemon {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Local = asio::local::stream_protocol;

constexpr std::size_t longest_request = std::size_t{1} << 20U;
constexpr Seconds longest_connection{30};

/// Closes when the last handler lets go of it, so a request that is dropped is never left waiting.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Local::socket socket, Controls controls)
      : socket_(std::move(socket)),
        deadline_(socket_.get_executor(), longest_connection),
        controls_(std::move(controls)) {}

  void start() {
    deadline_.async_wait([weak = weak_from_this()](error_code cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->close();
    });
    asio::async_read_until(socket_, asio::dynamic_buffer(text_, longest_request), '\n',
                           [self = shared_from_this()](error_code error, std::size_t) {
                             if (!error) self->handle();
                           });
  }

  void close() { socket_.close(); }

 private:
  void handle() {
    const auto request = parse_request(text_);
    if (request == Json{{"command", "status"}}) {
      controls_.runtime.status([self = shared_from_this()](cycle::Status status) {
        self->answer([self, status = std::move(status)] {
          return dump(
              to_json(build_report(status, report::Detail::full, *self->controls_.observer.observations())));
        });
      });
    } else if (request == Json{{"command", "setup"}}) {
      answer([setup = controls_.setup()] { return dump(to_json(setup)); });
    } else if (request.is_object() && request.value("command", Json()) == "jobs") {
      const auto owner = request.value("owner", Json());
      answer_with_jobs(owner.is_string() ? std::optional<std::string>(owner) : std::nullopt);
    } else if (request == Json{{"command", "reload"}}) {
      deadline_.cancel();  // Staging large files can take longer.
      controls_.reload(reply());
    } else if (request == Json{{"command", "handover"}}) {
      controls_.runtime.hand_over(reply());
    } else if (const auto command = command_from(request)) {
      controls_.runtime.apply(*command, reply());
    } else {
      reply()(std::unexpected(command.error()));
    }
  }

  void answer_with_jobs(std::optional<std::string> owner) {
    controls_.runtime.status([self = shared_from_this(), owner = std::move(owner)](cycle::Status status) {
      if (!status.decisions) return self->reply()(fail("the first cycle has not ended"));
      self->answer([self, owner, status = std::move(status)] {
        return dump(
            to_json(report::build_jobs_report(status, *self->controls_.observer.observations(), owner)));
      });
    });
  }

  Reply reply() {
    return [self = shared_from_this()](const Result<std::string>& result) {
      self->answer(
          [result] { return dump(result ? Json{{"message", *result}} : Json{{"error", result.error()}}); });
    };
  }

  /// From any thread. The text is made on Asio's, to keep the supervisor free.
  void answer(std::function<std::string()> render) {
    asio::post(socket_.get_executor(), [self = shared_from_this(), render = std::move(render)] {
      self->text_ = render() + '\n';
      asio::async_write(self->socket_, asio::buffer(self->text_), [self](error_code, std::size_t) {});
    });
  }

  Local::socket socket_;
  asio::steady_timer deadline_;
  Controls controls_;
  std::string text_;
};

class Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(Local::acceptor acceptor, Controls controls)
      : acceptor_(std::move(acceptor)), pause_(acceptor_.get_executor()), controls_(std::move(controls)) {}

  void accept() {
    acceptor_.async_accept([self = shared_from_this()](error_code error, Local::socket socket) {
      if (!error) self->admit(std::move(socket));
      self->pause_.expires_after(
          Seconds{error ? 1 : 0});  // Out of descriptors, trying again at once would spin.
      self->pause_.async_wait([self](error_code) { self->accept(); });
    });
  }

 private:
  /// The oldest client makes room, so that idle ones can neither use up our descriptors nor lock a command
  /// out.
  void admit(Local::socket socket) {
    std::erase_if(open_, [](const auto& each) { return each.expired(); });
    if (open_.size() >= most_connections_) {
      if (const auto oldest = open_.front().lock()) oldest->close();
      open_.pop_front();
    }
    const auto connection = std::make_shared<Connection>(std::move(socket), controls_);
    open_.push_back(connection);
    connection->start();
  }

  Local::acceptor acceptor_;
  asio::steady_timer pause_;
  Controls controls_;
  std::size_t most_connections_ = process::Allowance::of_this_process().control_connections;
  std::deque<std::weak_ptr<Connection>> open_;
};

}  // namespace

Result<> serve_control(asio::io_context& io, const Descriptor& state_dir, Controls controls) try {
  const auto path = control_socket_in(state_dir);
  ::unlink(path.c_str());  // We hold the lock, so whoever made it is gone.
  Local::acceptor acceptor(io, Local());
  // Linux gives the file the socket's mode, so it is never open to others.
  if (::fchmod(acceptor.native_handle(), 0600) != 0) return fail("{}", last_error());
  acceptor.bind(path);
  acceptor.listen();
  std::make_shared<Listener>(std::move(acceptor), std::move(controls))->accept();
  return {};
} catch (const boost::system::system_error& error) {
  return fail("{}", error.code().message());
}

}  // namespace glidepath::daemon
