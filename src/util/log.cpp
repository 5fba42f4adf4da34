#include "util/log.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "util/log_format.hpp"
#include "util/text.hpp"
#include "util/time.hpp"

namespace glidepath::log {
namespace {

std::atomic<Format> chosen_format = Format::text;

/// The variable alone proves nothing: it is inherited by processes whose output goes elsewhere.
bool standard_error_is_the_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");  // NOLINT(concurrency-mt-unsafe): we never set one.
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

/// `printable` has left valid UTF-8, and no control character but the tab.
std::string escaped_for_json(std::string_view printable_text) {
  std::string escaped;
  for (const char c : printable_text) {
    if (c == '"' || c == '\\' || c == '\t') escaped += '\\';
    escaped += c == '\t' ? 't' : c;
  }
  return escaped;
}

void print(Level level, std::string_view message, bool timed) {
  constexpr std::array names{"info", "warning", "error"};
  constexpr std::array priorities{"<6>", "<4>", "<3>"};
  static const bool journal = standard_error_is_the_journal();
  const auto* name = names.at(std::to_underlying(level));
  const auto time = format_time(Now::from_system().unix_time);

  std::string line = journal ? priorities.at(std::to_underlying(level)) : "";
  if (chosen_format == Format::json) {
    line += journal ? "{" : fmt::format(R"({{"time":"{}",)", time);
    line += fmt::format(R"("level":"{}","message":"{}"}})", name, escaped_for_json(message));
  } else if (journal) {
    line += message;
  } else {
    line += fmt::format("{}{}: {}", timed ? time + ' ' : "", name, message);
  }
  std::fputs((line + '\n').c_str(), stderr);  // Unlike fmt::print, does not throw on a full disk.
}

void to_standard_error(Level level, std::string_view message) { print(level, message, /*timed=*/true); }

std::mutex mutex;
Sink current = to_standard_error;

}  // namespace

void use(Format format) { chosen_format = format; }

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
