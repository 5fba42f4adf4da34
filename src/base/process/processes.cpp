#include "base/process/processes.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>
#include <future>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"

namespace glidepath::process {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::size_t errors_limit = 65536;

Result<Path> find_program(const std::string& name) {
  if (name.contains('/')) return name;
  const char* path = ::secure_getenv("PATH");
  // condor_advertise is in /usr/sbin, which an ordinary user's PATH lacks.
  const auto folders = fmt::format("{}:/usr/bin:/usr/sbin", path != nullptr ? path : "");
  for (const auto folder : split(folders, ":")) {
    if (auto program = Path(folder) / name; ::access(program.c_str(), X_OK) == 0) return program;
  }
  return fail("{} is not on PATH", name);
}

/// A file in memory: the child needs no feeding, and nothing is left on a disk.
Descriptor memory_file(std::string_view content) {
  Descriptor file(::memfd_create("glidepath", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), content) || ::lseek(file.get(), 0, SEEK_SET) != 0) return {};
  return file;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Runs in the child, on its parent's memory, so it may only make system calls.
[[noreturn]] void become(const char* program, char* const* arguments, char* const* environment,
                         const std::array<Descriptor, 4>& files, pid_t parent, rlim_t memory,
                         volatile int& error) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);

  if (memory > 0) {
    const rlimit data{memory, memory};
    const rlimit core{0, 0};
    ::setrlimit(RLIMIT_DATA, &data);  // Fails only if a lower limit already holds.
    ::setrlimit(RLIMIT_CORE, &core);
  }

  bool ready = ::getppid() == parent;
  int next = 0;
  for (const auto& file : files) {
    ready = ready && ::dup2(file.get(), next) == next && ::fcntl(next, F_SETFD, 0) == 0;
    ++next;
  }
  ::closefrom(next);
  if (ready) ::execve(program, arguments, environment);
  error = errno;
  ::_exit(127);
}

/// Starts the command in a process group of its own, with `files` as its descriptors 0 to 3.
///
/// posix_spawn cannot make a child die with us, and an orphaned condor_advertise could put a removal
/// back after our successor had revoked it.
Result<pid_t> spawn(Command& command, const std::array<Descriptor, 4>& files) {
  const auto program = find_program(command.arguments.at(0));
  if (!program) return std::unexpected(program.error());
  const auto arguments = pointers_to(command.arguments);
  const auto environment = pointers_to(command.environment);
  const pid_t parent = ::getpid();

  // None of our handlers may run in the child.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  volatile int error = 0;
  const pid_t pid = ::vfork();  // NOLINT(bugprone-unsafe-functions): see above
  if (pid == 0)
    become(program->c_str(), arguments.data(), environment.data(), files, parent, command.memory_limit,
           error);
  if (pid < 0) error = errno;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);

  if (error == 0) return pid;
  if (pid > 0) ::waitpid(pid, nullptr, 0);
  return fail("{}: {}", program->string(), std::generic_category().message(error));
}

/// One child, from its start to its reaping. Lives on the Asio thread, held by its own handlers.
class Process : public std::enable_shared_from_this<Process> {
 public:
  Process(asio::io_context& io, std::function<void(Exit)> on_exit)
      : on_exit_(std::move(on_exit)), output_(io), errors_(io), ended_(io), deadline_(io) {}

  void start(Command command) {
    if (const auto started = open(command); !started) {
      on_exit_({.how = Exit::How::not_started, .errors = started.error()});
      return;
    }
    output_limit_ = command.output_limit;
    deadline_.expires_after(command.timeout);
    deadline_.async_wait([self = shared_from_this()](error_code error) {
      if (!error) self->kill(Exit::How::timed_out);
    });
    drain(output_);
    drain(errors_);
    await_end();
  }

  void kill(Exit::How why) {
    if (waits_ == 0 || exit_.how != Exit::How::exited) return;
    exit_.how = why;
    ::kill(-pid_, SIGKILL);
    output_.close();
    errors_.close();
    // A child that waits on a hung mount may outlast the kill. It runs no more, so nobody need wait.
    deadline_.expires_after(std::chrono::seconds{1});
    deadline_.async_wait([self = shared_from_this()](error_code error) {
      if (!error) self->report_exit();
    });
  }

 private:
  using Stream = asio::posix::stream_descriptor;

  static Descriptor open_pipe(Stream& reader) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return {};
    reader.assign(ends[0]);
    return Descriptor(ends[1]);
  }

  Result<> open(Command& command) {
    const std::array files{memory_file(command.input), open_pipe(output_), open_pipe(errors_),
                           memory_file(command.attachment)};
    if (!std::ranges::all_of(files, [](const Descriptor& file) { return bool(file); }))
      return fail("{}", last_error());
    const auto pid = spawn(command, files);
    if (!pid) return std::unexpected(pid.error());
    pid_ = *pid;
    const auto watch = static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0));
    if (watch < 0) {
      const auto reason = last_error();
      ::kill(-pid_, SIGKILL);
      ::waitpid(pid_, nullptr, 0);
      return fail("pidfd_open: {}", reason);
    }
    ended_.assign(watch);
    waits_ = 3;
    return {};
  }

  void await_end() {
    ended_.async_wait(Stream::wait_read, [self = shared_from_this()](error_code) {
      // Asio may wake us with an event that was meant for a descriptor closed a moment ago.
      siginfo_t end{};
      const int error = ::waitid(P_PID, static_cast<id_t>(self->pid_), &end, WEXITED | WNOHANG | WNOWAIT);
      if (error == 0 && end.si_pid == 0) return self->await_end();
      ::kill(-self->pid_, SIGKILL);  // Anything that it left behind in its group.
      self->child_ended_ = true;
      error_code closed;
      self->output_.cancel(closed);
      self->errors_.cancel(closed);
      self->one_wait_fewer();
    });
  }

  void drain(Stream& stream) {
    auto& block = &stream == &output_ ? output_block_ : errors_block_;
    stream.async_read_some(asio::buffer(block),
                           [self = shared_from_this(), &stream, &block](error_code error, std::size_t size) {
                             if (!error) self->keep(stream, {block.data(), size});
                             if (!error && !self->child_ended_) return self->drain(stream);
                             self->take_the_rest(stream);
                             self->one_wait_fewer();
                           });
  }

  /// Takes what the pipe holds now. Its end may never come: the child can have left an agent that keeps it
  /// open.
  void take_the_rest(Stream& stream) {
    int waiting = 0;
    if (!stream.is_open() || ::ioctl(stream.native_handle(), FIONREAD, &waiting) != 0 || waiting == 0) return;
    std::string rest(static_cast<std::size_t>(waiting), '\0');
    error_code ignored;
    rest.resize(stream.read_some(asio::buffer(rest), ignored));
    keep(stream, rest);
  }

  void keep(const Stream& stream, std::string_view data) try {
    if (&stream == &errors_) {
      exit_.errors += data.substr(0, errors_limit - exit_.errors.size());
    } else if (exit_.output.size() + data.size() > output_limit_) {
      kill(Exit::How::too_much_output);
    } else {
      exit_.output += data;
    }
  } catch (const std::bad_alloc&) {
    std::string().swap(exit_.output);
    kill(Exit::How::too_much_output);
  }

  // Reaping comes last, so that the id we signal cannot have gone to another process.
  void one_wait_fewer() {
    if (--waits_ > 0) return;
    deadline_.cancel();
    int status = 0;
    const bool reaped = ::waitpid(pid_, &status, 0) == pid_;
    if (exit_.how == Exit::How::exited && !(reaped && WIFEXITED(status))) exit_.how = Exit::How::signalled;
    exit_.code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    report_exit();
  }

  void report_exit() {
    if (on_exit_) std::exchange(on_exit_, nullptr)(std::move(exit_));
  }

  std::function<void(Exit)> on_exit_;
  Stream output_, errors_, ended_;
  asio::steady_timer deadline_;
  std::array<char, 65536> output_block_{}, errors_block_{};
  std::size_t output_limit_ = 0;
  pid_t pid_ = 0;
  int waits_ = 0;
  bool child_ended_ = false;
  Exit exit_;
};

class Handle final : public Launcher::Child {
 public:
  Handle(asio::io_context& io, std::weak_ptr<Process> process) : io_(io), process_(std::move(process)) {}
  // NOLINTNEXTLINE(bugprone-exception-escape): posting throws only when memory has run out
  ~Handle() override {
    asio::post(io_, [weak = process_] {
      if (const auto process = weak.lock()) process->kill(Exit::How::signalled);
    });
  }

 private:
  asio::io_context& io_;
  std::weak_ptr<Process> process_;
};

}  // namespace

struct Processes::Loop {
  asio::io_context io;
  asio::executor_work_guard<asio::io_context::executor_type> work{io.get_executor()};
  std::jthread thread{[this] { io.run(); }};
};

Processes::Processes() : loop_(std::make_unique<Loop>()) {
  std::signal(SIGCHLD, SIG_DFL);  // Inherited as ignored, it would leave no exit status to read.
}

Processes::~Processes() { loop_->work.reset(); }

std::unique_ptr<Launcher::Child> Processes::launch(Command command, std::function<void(Exit)> on_exit) {
  const auto process = std::make_shared<Process>(loop_->io, std::move(on_exit));
  asio::post(loop_->io,
             [process, command = std::move(command)]() mutable { process->start(std::move(command)); });
  return std::make_unique<Handle>(loop_->io, process);
}

Exit Processes::run(Command command) {
  const auto result = std::make_shared<std::promise<Exit>>();
  const auto child = launch(std::move(command), [result](Exit exit) { result->set_value(std::move(exit)); });
  return result->get_future().get();
}

std::vector<std::string> inherited_environment() {
  std::vector<std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) variables.emplace_back(*each);
  return variables;
}

}  // namespace glidepath::process
