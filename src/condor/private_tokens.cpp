#include "condor/private_tokens.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "base/log.hpp"
#include "base/text.hpp"

namespace glidepath::condor {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view token_dir_setting = "_CONDOR_SEC_TOKEN_DIRECTORY=";
constexpr std::string_view folder_prefix = "glidepath-tokens-";

/// A container with a read-only root may have only the last.
std::vector<Path> temporary_places() {
  std::vector<Path> places{"/tmp", "/dev/shm"};
  if (const char* chosen = ::secure_getenv("TMPDIR")) places.insert(places.begin(), chosen);
  return places;
}

/// Nothing if the folder is another user's, in use, or gone.
Descriptor lock(const Path& folder) {
  Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  const bool locked = opened && ::fstat(opened.get(), &status) == 0 && status.st_uid == ::getuid() &&
                      ::flock(opened.get(), LOCK_EX | LOCK_NB) == 0 && ::access(folder.c_str(), F_OK) == 0;
  return locked ? std::move(opened) : Descriptor{};
}

// Until it is locked a new folder looks abandoned. If another process takes it for that, the next place
// serves.
Result<std::unique_ptr<PrivateTokens>> make_folder() {
  for (const auto& place : temporary_places()) {
    auto name = fmt::format("{}/{}XXXXXX", place.string(), folder_prefix);
    if (::mkdtemp(name.data()) == nullptr) continue;
    if (auto held = lock(name)) return std::make_unique<PrivateTokens>(name, std::move(held));
    ::rmdir(name.c_str());
  }
  return fail("cannot create a folder in /tmp or /dev/shm: {}", last_error());
}

}  // namespace

void PrivateTokens::remove_abandoned() {
  for (const auto& place : temporary_places()) {
    for (const auto& each : readable_entries(place)) {
      if (!each.path().filename().native().starts_with(folder_prefix)) continue;
      std::error_code ignored;
      if (const auto held = lock(each.path())) fs::remove_all(each.path(), ignored);
    }
  }
}

Result<std::unique_ptr<PrivateTokens>> PrivateTokens::make(const Files& files) {
  auto made = make_folder();
  if (!made) return made;
  auto tokens = *std::move(made);
  const auto& folder = tokens->folder();
  // Not getpid(): /proc may belong to another PID namespace.
  std::error_code error;
  const auto self = fs::canonical("/proc/self", error);
  if (error) return fail("cannot resolve /proc/self: {}", error.message());
  for (const auto& [name, content] : files) {
    const auto& file = tokens->files_.emplace_back(::memfd_create("token", MFD_CLOEXEC));
    if (!file || ::fchmod(file.get(), 0600) != 0 || !write_all(file.get(), content.reveal()) ||
        ::symlink((self / "fd" / std::to_string(file.get())).c_str(), (folder / name).c_str()) != 0) {
      return fail("cannot copy {} to {}: {}", name, folder.string(), last_error());
    }
  }
  return tokens;
}

PrivateTokens::~PrivateTokens() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

/// Null if the folder serves as it is, or cannot be made to.
std::shared_ptr<PrivateTokens> PrivateTokenLauncher::copy_if_needed(const Path& token_dir) {
  const auto files = scan_token_dir(token_dir);
  if (std::ranges::all_of(files, &TokenFile::suits_tools)) return nullptr;
  // A file with no token is left out, and the tool's failure then says so.
  std::string lines;
  for (const auto& file : files) {
    for (const auto& token : file.tokens) lines.append(token.reveal()).push_back('\n');
  }
  const std::scoped_lock guard(mutex_);
  auto& [content_hash, shared] = copies_[token_dir];
  if (std::exchange(content_hash, stable_hash(lines)) != stable_hash(lines)) shared.reset();
  if (auto in_use = shared.lock()) return in_use;

  auto made = PrivateTokens::make({{"tokens", Secret(std::move(lines))}});
  static std::atomic<bool> failing;
  if (!failing.exchange(!made) && !made)
    log::error("HTCondor's tools cannot be given the tokens in {}: {}", token_dir.string(), made.error());
  std::shared_ptr<PrivateTokens> copy = std::move(made).value_or(nullptr);
  shared = copy;
  return copy;
}

std::unique_ptr<process::Launcher::Child> PrivateTokenLauncher::launch(
    process::Command command, std::function<void(process::Exit)> on_exit) {
  const auto setting = std::ranges::find_if(
      command.environment, [](const std::string& each) { return each.starts_with(token_dir_setting); });
  if (setting == command.environment.end()) return launcher_.launch(std::move(command), std::move(on_exit));

  auto copy = copy_if_needed(setting->substr(token_dir_setting.size()));
  if (copy) *setting = fmt::format("{}{}", token_dir_setting, copy->folder().string());
  return launcher_.launch(std::move(command),
                          [copy = std::move(copy), on_exit = std::move(on_exit)](process::Exit exit) mutable {
                            copy.reset();
                            on_exit(std::move(exit));
                          });
}

}  // namespace glidepath::condor
