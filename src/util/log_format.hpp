#pragma once

#include <cstdint>
#include <string_view>

#include "util/log.hpp"

/// How the log looks on standard error. Where that is the journal, each line begins with its
/// priority and carries no time, since the journal adds one.
namespace glidepath::log {

enum class Format : std::uint8_t { text, json };

void use(Format format);

/// Tells whoever ran a command what is wrong: as text, a line with no time.
void complain(Level level, std::string_view message);

}  // namespace glidepath::log
