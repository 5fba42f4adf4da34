#include "util/log.hpp"

#include <array>
#include <cstdio>
#include <mutex>

#include "util/text.hpp"
#include "util/time.hpp"

namespace glidepath::log {
namespace {

void to_standard_error(Level level, std::string_view message) {
  constexpr std::array names{"info", "warning", "error"};
  const auto line = fmt::format("{} {}: {}\n", format_time(Now::from_system().unix_time),
                                names.at(std::to_underlying(level)), message);
  std::fputs(line.c_str(), stderr);  // Unlike fmt::print, does not throw on a full disk.
}

std::mutex mutex;
Sink current = to_standard_error;

}  // namespace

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
