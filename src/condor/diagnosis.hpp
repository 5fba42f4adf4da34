#pragma once

#include "condor/launcher.hpp"
#include "snapshot/failure.hpp"
#include "util/files.hpp"

namespace glidepath::condor {

/// Says what kind of failure ended a tool, and what to try.
Failure diagnose(std::string_view tool, const Exit& exit, const Path& token_dir, UnixTime now);

/// For a reply that came, but cannot be shown to be whole.
std::unexpected<Failure> unproven(std::string detail);

}  // namespace glidepath::condor
