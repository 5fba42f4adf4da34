#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "base/files.hpp"
#include "base/process/launcher.hpp"
#include "base/secret.hpp"
#include "condor/token_dir.hpp"

namespace glidepath::condor {

/// A folder of tokens that HTCondor's tools accept. It holds only links to files in this process's
/// memory, so no token reaches a disk or outlives a crash.
class PrivateTokens {
 public:
  using Files = std::map<std::string, Secret>;

  static Result<std::unique_ptr<PrivateTokens>> make(const Files& files);

  /// Removes the folders of this user's processes that were killed.
  static void remove_abandoned();

  PrivateTokens(Path folder, Descriptor lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}
  PrivateTokens(const PrivateTokens&) = delete;
  PrivateTokens& operator=(const PrivateTokens&) = delete;
  ~PrivateTokens();

  [[nodiscard]] const Path& folder() const { return folder_; }

 private:
  Path folder_;
  Descriptor lock_;  // Shows that the folder is in use.
  std::vector<Descriptor> files_;
};

/// HTCondor's tools pass over a token unless its file is the caller's own and closed to the group. One
/// that root keeps for the service's group is neither, and nor is any Kubernetes Secret. They also hang on a
/// UTF-16 file, and miss a token that is wrapped. So such calls borrow a clean, private copy. A token that is
/// open to all stays refused.
class PrivateTokenLauncher final : public process::Launcher {
 public:
  explicit PrivateTokenLauncher(process::Launcher& launcher) : launcher_(launcher) {
    PrivateTokens::remove_abandoned();
  }

  std::unique_ptr<Child> launch(process::Command command,
                                std::function<void(process::Exit)> on_exit) override;

 private:
  struct Copy {
    std::uint64_t content_hash = 0;
    std::weak_ptr<PrivateTokens> tokens;
  };

  std::shared_ptr<PrivateTokens> copy_if_needed(const Path& token_dir);

  process::Launcher& launcher_;
  std::mutex mutex_;
  std::map<Path, Copy> copies_;  // Calls that run at the same time share one, which spares descriptors.
};

}  // namespace glidepath::condor
