#include "publish/stage/served_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "base/text.hpp"
#include "config/stage_names.hpp"

namespace glidepath::stage {
namespace {

// A day, not for ever, so that a proxy which took a damaged copy comes back for the repaired one.
constexpr std::string_view cache_for_a_day = "public, max-age=86400, immutable";
constexpr std::string_view ask_every_time = "no-cache";

/// Decodes no escapes, since no name that we serve needs one.
std::vector<std::string_view> path_of(std::string_view target) {
  auto parts = split(target.substr(0, target.find('?')), "/");
  // A proxy may send the whole URL.
  if (target.starts_with("http://") && parts.size() >= 2) parts.erase(parts.begin(), parts.begin() + 2);
  return parts;
}

std::unexpected<ServedFiles::Refusal> refusal_for(int error) {
  const bool ours = error == EMFILE || error == ENFILE || error == ENOMEM || error == EIO;
  return std::unexpected(ours ? ServedFiles::Refusal::unavailable : ServedFiles::Refusal::not_found);
}

}  // namespace

ServedFiles::ServedFiles(Path folder, std::string_view url_path) : folder_(std::move(folder)) {
  for (const auto part : split(url_path, "/")) prefix_.emplace_back(part);
}

std::expected<ServedFiles::File, ServedFiles::Refusal> ServedFiles::open(std::string_view target) const {
  const auto parts = path_of(target);
  const auto [unmatched, first] = std::ranges::mismatch(prefix_, parts);
  const std::span names(first, parts.end());
  if (unmatched != prefix_.end() || names.empty() ||
      !std::ranges::all_of(names, config::stage_names::is_servable)) {
    return std::unexpected(Refusal::not_found);
  }

  // Opened anew for each request, in case an operator has replaced the folder.
  Descriptor found(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!found) return refusal_for(errno);
  for (const auto name : names) {
    // O_NONBLOCK: opening a FIFO would otherwise stop the server.
    const int next =
        ::openat(found.get(), std::string(name).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (next < 0) return refusal_for(errno);
    found = Descriptor(next);
  }
  struct stat status{};
  if (::fstat(found.get(), &status) != 0) return refusal_for(errno);
  if (!S_ISREG(status.st_mode)) return std::unexpected(Refusal::not_found);
  return File{std::move(found), static_cast<std::uint64_t>(status.st_size),
              config::stage_names::is_signed(names.back()) ? cache_for_a_day : ask_every_time};
}

}  // namespace glidepath::stage
