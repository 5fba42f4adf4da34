#include "base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace glidepath {

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

std::string last_error() { return std::generic_category().message(errno); }

Result<std::string> read_file(const Path& path, std::size_t limit) {
  // O_NONBLOCK: opening a FIFO would otherwise wait for a writer.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) {
    return fail("cannot read {}: {}", path.string(), last_error());
  }
  if (!S_ISREG(status.st_mode)) return fail("cannot read {}: not a regular file", path.string());

  std::string content;
  std::array<char, 16384> block{};
  while (const auto count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return fail("cannot read {}: {}", path.string(), last_error());
    content.append(block.data(), static_cast<std::size_t>(count));
    if (content.size() > limit) return fail("cannot read {}: larger than {} bytes", path.string(), limit);
  }
  return content;
}

Result<FolderEntries> list_folder(const Path& folder) {
  FolderEntries entries;
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error))
    entries.push_back(*each);
  if (error && error != std::errc::no_such_file_or_directory)
    return fail("cannot read {}: {}", folder.string(), error.message());
  return entries;
}

bool write_all(int fd, std::string_view content) {
  while (!content.empty()) {
    const auto count = ::write(fd, content.data(), content.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) content.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

Result<> replace_file(const Path& path, std::string_view content, unsigned mode) {
  std::string aside = path.parent_path() / ".partial-XXXXXX";
  const Descriptor file(::mkostemp(aside.data(), O_CLOEXEC));
  if (!file || !write_all(file.get(), content) || ::fchmod(file.get(), mode) != 0 ||
      ::fsync(file.get()) != 0 || ::rename(aside.c_str(), path.c_str()) != 0) {
    const auto reason = last_error();
    if (file) ::unlink(aside.c_str());
    return fail("cannot write {}: {}", path.string(), reason);
  }
  const Descriptor folder(::open((path.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || ::fsync(folder.get()) != 0) return fail("cannot sync {}: {}", path.string(), last_error());
  return {};
}

void remove_partial_files(const Path& folder) {
  for (const auto& each : readable_entries(folder)) {
    if (each.path().filename().native().starts_with(".partial-")) ::unlink(each.path().c_str());
  }
}

}  // namespace glidepath
