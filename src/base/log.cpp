#include "base/log.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "base/background_writer.hpp"
#include "base/json.hpp"
#include "base/log_format.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

namespace glidepath::log {
namespace {

std::atomic<Format> chosen_format = Format::text;

// Never destroyed, since its thread may be stuck in a write when the process exits.
std::atomic<BackgroundWriter*> background = nullptr;
std::atomic<Count> untold_drops = 0;

/// The variable alone proves nothing: it is inherited by processes whose output goes elsewhere.
bool standard_error_is_the_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");  // NOLINT(concurrency-mt-unsafe): we never set one.
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

std::string_view syslog_priority(Level level) {
  switch (level) {
    case Level::info: return "<6>";
    case Level::warning: return "<4>";
    case Level::error: return "<3>";
  }
  std::unreachable();
}

std::string line_of(Level level, std::string_view message, bool timed) {
  static const bool journal = standard_error_is_the_journal();
  const auto name = to_string(level);
  const auto time = format_time(Now::from_system().unix_time);

  std::string line(journal ? syslog_priority(level) : "");
  if (chosen_format == Format::json) {
    auto fields = journal ? Json::object() : Json{{"time", time}};
    fields.update({{"level", name}, {"message", message}});
    line += dump(fields);
  } else if (journal) {
    line += message;
  } else {
    line += fmt::format("{}{}: {}", timed ? time + ' ' : "", name, message);
  }
  return line + '\n';
}

void print(Level level, std::string_view message, bool timed) {
  auto line = line_of(level, message, timed);
  auto* const writer = background.load();
  if (writer == nullptr) {
    std::fputs(line.c_str(), stderr);  // Unlike fmt::print, does not throw on a full disk.
    return;
  }
  const auto drops = untold_drops.exchange(0);
  if (drops > 0) {
    line.insert(
        0, line_of(Level::warning,
                   fmt::format("dropped {} lines, since standard error was not being read", drops), timed));
  }
  if (!writer->write(line)) untold_drops += drops + 1;
}

void to_standard_error(Level level, std::string_view message) { print(level, message, /*timed=*/true); }

std::mutex mutex;
Sink current = to_standard_error;

}  // namespace

void use(Format format) { chosen_format = format; }

void never_wait() {
  background = new BackgroundWriter(STDERR_FILENO, std::size_t{1} << 20U);
  std::atexit(flush);
}

Count dropped_lines() { return background != nullptr ? background.load()->dropped() : 0; }

void flush() {
  if (background != nullptr) background.load()->flush(std::chrono::milliseconds{250});
}

void complain(Level level, std::string_view message) { print(level, printable(message), /*timed=*/false); }

Sink redirect(Sink sink) {
  const std::scoped_lock lock(mutex);
  return std::exchange(current, std::move(sink));
}

void write(Level level, std::string_view message) {
  const auto line = printable(message);
  const std::scoped_lock lock(mutex);
  current(level, line);
}

}  // namespace glidepath::log
