#include "cli/control_server.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>

#include "cli/control.hpp"

namespace glidepath::cli {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Local = asio::local::stream_protocol;

constexpr std::size_t longest_request = std::size_t{1} << 20U;
constexpr Seconds longest_connection{30};

/// Closes when the last handler lets go of it, so a request that is dropped is never left waiting.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Local::socket socket, actors::Runtime& runtime)
      : socket_(std::move(socket)),
        deadline_(socket_.get_executor(), longest_connection),
        runtime_(runtime) {}

  void start() {
    deadline_.async_wait([weak = weak_from_this()](error_code) {
      if (const auto self = weak.lock()) self->socket_.close();
    });
    asio::async_read_until(socket_, asio::dynamic_buffer(text_, longest_request), '\n',
                           [self = shared_from_this()](error_code error, std::size_t) {
                             if (!error) self->handle();
                           });
  }

 private:
  void handle() {
    const auto request = Json::parse(text_, nullptr, false);
    if (request == Json{{"command", "status"}}) {
      runtime_.status([self = shared_from_this()](service::Report report) {
        self->answer([report = std::move(report)] { return service::to_json(report); });
      });
    } else if (const auto instruction = instruction_from(request)) {
      runtime_.instruct(*instruction, [self = shared_from_this()](Result<std::string> result) {
        self->answer(
            [result] { return dump(result ? Json{{"message", *result}} : Json{{"error", result.error()}}); });
      });
    } else {
      answer([error = instruction.error()] { return dump({{"error", error}}); });
    }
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
  actors::Runtime& runtime_;
  std::string text_;
};

void keep_accepting(std::shared_ptr<Local::acceptor> acceptor, actors::Runtime& runtime) {
  acceptor->async_accept([acceptor, &runtime](error_code error, Local::socket socket) {
    if (!error) std::make_shared<Connection>(std::move(socket), runtime)->start();
    // Out of descriptors, trying again at once would spin.
    const auto pause = std::make_shared<asio::steady_timer>(acceptor->get_executor(), Seconds{error ? 1 : 0});
    pause->async_wait([pause, acceptor, &runtime](error_code) { keep_accepting(acceptor, runtime); });
  });
}

}  // namespace

Result<> serve_control(asio::io_context& io, const Descriptor& state_dir, actors::Runtime& runtime) try {
  const auto path = control_socket_in(state_dir);
  ::unlink(path.c_str());  // We hold the lock, so whoever made it is gone.
  const auto acceptor = std::make_shared<Local::acceptor>(io, Local());
  // Linux gives the file the socket's mode, so it is never open to others.
  if (::fchmod(acceptor->native_handle(), 0600) != 0) return fail("{}", last_error());
  acceptor->bind(path);
  acceptor->listen();
  keep_accepting(acceptor, runtime);
  return {};
} catch (const boost::system::system_error& error) {
  return fail("{}", error.code().message());
}

}  // namespace glidepath::cli
