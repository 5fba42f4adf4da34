#pragma once

#include "base/files.hpp"
#include "base/process/launcher.hpp"
#include "model/failure.hpp"

namespace glidepath::condor {

/// Says what kind of failure ended a tool, and what to try.
Failure diagnose(std::string_view tool, const process::Exit& exit, const Path& token_dir, UnixTime now);

/// For a reply that came, but cannot be shown to be whole.
std::unexpected<Failure> unproven(std::string detail);
std::unexpected<Failure> no_own_ad();

/// The tool was stopped for printing too much.
bool was_too_large(const Failure& failure);

}  // namespace glidepath::condor
