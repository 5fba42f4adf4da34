#pragma once

#include <cstdint>
#include <string_view>

#include "base/count.hpp"
#include "base/log.hpp"

/// How the log looks on standard error. Where that is the journal, each line begins with its
/// priority and carries no time, since the journal adds one.
namespace glidepath::log {

enum class Format : std::uint8_t { text, json };

void use(Format format);

/// From here on no caller waits for standard error. Lines that it does not take in time are dropped.
void never_wait();
Count dropped_lines();

/// Gives lines that are still on their way a moment to arrive. It also runs when the process exits.
void flush();

/// Tells whoever ran a command what is wrong: as text, a line with no time.
void complain(Level level, std::string_view message);

}  // namespace glidepath::log
