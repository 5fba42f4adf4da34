#include "cli/config_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/hung_files.hpp"
#include "base/text.hpp"
#include "config/reader.hpp"
#include "config/staging.hpp"
#include "daemon/host.hpp"

namespace glidepath::cli {
namespace {

constexpr std::size_t largest_file = std::size_t{4} << 20U;

/// The value of the top-level key that is most like `state_dir`. If that key is misspelt, a service must be
/// listening there.
std::optional<Path> state_dir_in(const Path& file, const std::string& text) {
  config::Document document(file, text);
  const auto items = document.root().named_items();
  std::vector<std::string> keys;
  keys.reserve(items.size());
  for (const auto& item : items) keys.push_back(item.first);
  if (keys.empty()) return std::nullopt;
  const auto& [key, field] =
      *std::ranges::find(items, nearest("state_dir", keys), [](auto& item) { return item.first; });
  Path folder;
  std::error_code error;
  if (!field.read(folder) || (key != "state_dir" && !is_socket(folder / "control.sock", error)))
    return std::nullopt;
  return folder;
}

}  // namespace

Path default_config_file() {
  const char* const named =
      std::getenv("GLIDEPATH_CONFIG");  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  return named != nullptr && *named != '\0' ? Path(named) : Path(daemon::packaged_config_file);
}

Path state_dir_despite_errors(const Path& file) {
  const auto text = read_file(file, largest_file).value_or("");
  if (auto folder = state_dir_in(file, text)) return *std::move(folder);
  // The file may not be YAML any more, while that one line still is.
  for (const auto line : split(text, "\r\n")) {
    if (!trim(line).starts_with("state_dir")) continue;
    if (auto folder = state_dir_in(file, std::string(line))) return *std::move(folder);
  }
  return config::Config{}.state_dir;
}

Result<> find_staged_files(const Path& file, const config::Config& config) {
  std::set<Path> paths;
  for (const auto& each : config.staging->files) paths.insert(each.path);
  for (const auto& group : config.groups) {
    for (const auto& each : group.staging->files) paths.insert(each.path);
  }
  const auto find = [paths]() -> Result<> {
    for (const auto& path : paths) {
      if (::access(path.c_str(), R_OK) != 0) return fail("cannot read {}: {}", path.string(), last_error());
    }
    return {};
  };
  return unless_hung(file, find, Seconds{2}).value_or(fail("the mount of a staged file does not answer"));
}

}  // namespace glidepath::cli
