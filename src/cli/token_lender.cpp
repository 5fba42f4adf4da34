#include "cli/token_lender.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "util/log.hpp"

namespace glidepath::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view token_dir_setting = "_CONDOR_SEC_TOKEN_DIRECTORY=";
constexpr std::size_t largest_token_file = std::size_t{1} << 20U;

Result<Path> make_temporary_folder() {
  // A container with a read-only root may have only the last.
  for (const char* parent :
       std::initializer_list<const char*>{::secure_getenv("TMPDIR"), "/tmp", "/dev/shm"}) {
    if (parent == nullptr) continue;
    if (auto name = fmt::format("{}/glidepath-tokens-XXXXXX", parent); ::mkdtemp(name.data()) != nullptr)
      return name;
  }
  return fail("cannot create a folder in /tmp or /dev/shm: {}", last_error());
}

bool tools_accept(const Path& file) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 && status.st_uid == ::getuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

/// Null if the folder serves as it is, or cannot be made to.
std::unique_ptr<PrivateTokens> copy_if_needed(const Path& token_dir) {
  const auto files = token_files(token_dir);
  if (std::ranges::all_of(files, tools_accept)) return nullptr;
  PrivateTokens::Files tokens;
  for (const auto& file : files) {
    // One that cannot be read is left out, and the tool's failure then says so.
    if (auto content = read_file(file, largest_token_file); content && !is_open_to_all(file))
      tokens.emplace(file.filename(), Secret(*std::move(content)));
  }
  auto copy = PrivateTokens::make(tokens);
  static std::atomic<bool> failing;
  if (!failing.exchange(!copy) && !copy)
    log::error("HTCondor's tools cannot be given the tokens in {}: {}", token_dir.string(), copy.error());
  return std::move(copy).value_or(nullptr);
}

}  // namespace

Result<std::unique_ptr<PrivateTokens>> PrivateTokens::make(const Files& files) {
  const auto folder = make_temporary_folder();
  if (!folder) return std::unexpected(folder.error());
  auto tokens = std::make_unique<PrivateTokens>(*folder);
  // Not getpid(): /proc may belong to another PID namespace.
  std::error_code error;
  const auto self = fs::canonical("/proc/self", error);
  if (error) return fail("cannot resolve /proc/self: {}", error.message());
  for (const auto& [name, content] : files) {
    const auto& file = tokens->files_.emplace_back(::memfd_create("token", MFD_CLOEXEC));
    if (!file || ::fchmod(file.get(), 0600) != 0 || !write_all(file.get(), content.reveal()) ||
        ::symlink((self / "fd" / std::to_string(file.get())).c_str(), (*folder / name).c_str()) != 0) {
      return fail("cannot copy {} to {}: {}", name, folder->string(), last_error());
    }
  }
  return tokens;
}

PrivateTokens::~PrivateTokens() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::vector<Path> token_files(const Path& token_dir) {
  std::vector<Path> files;
  std::error_code error;
  for (fs::directory_iterator each(token_dir, error), end; !error && each != end; each.increment(error)) {
    std::error_code gone;
    if (!each->path().filename().native().starts_with('.') && each->is_regular_file(gone))
      files.push_back(each->path());
  }
  return files;
}

bool is_open_to_all(const Path& file) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 && (status.st_mode & S_IRWXO) != 0;
}

std::unique_ptr<condor::Launcher::Child> TokenLender::launch(condor::Command command,
                                                             std::function<void(condor::Exit)> on_exit) {
  const auto setting = std::ranges::find_if(
      command.environment, [](const std::string& each) { return each.starts_with(token_dir_setting); });
  if (setting == command.environment.end()) return launcher_.launch(std::move(command), std::move(on_exit));

  std::shared_ptr copy = copy_if_needed(setting->substr(token_dir_setting.size()));
  if (copy) *setting = fmt::format("{}{}", token_dir_setting, copy->folder().string());
  return launcher_.launch(std::move(command),
                          [copy = std::move(copy), on_exit = std::move(on_exit)](condor::Exit exit) mutable {
                            copy.reset();
                            on_exit(std::move(exit));
                          });
}

}  // namespace glidepath::cli
