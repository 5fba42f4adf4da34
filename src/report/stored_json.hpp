#pragma once

#include <functional>

#include "base/count.hpp"
#include "base/files.hpp"
#include "base/json.hpp"

/// The files in state_dir that no decision depends on. Each is a JSON object with its `format`.
namespace glidepath::report {

/// Hands the file to `use`, which may throw at what it does not expect. A missing file is no failure.
Result<> load_json(const Path& file, Count format, const std::function<void(const Json&)>& use);

/// Returns the file's size. Refuses to take the last of the disk, which the state needs.
Result<std::size_t> save_json(const Path& file, Count format, Json content);

}  // namespace glidepath::report
