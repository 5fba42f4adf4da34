#pragma once

#include <map>
#include <vector>

#include "condor/launcher.hpp"
#include "util/files.hpp"
#include "util/secret.hpp"

namespace glidepath::cli {

/// A folder of tokens that HTCondor's tools accept. It holds only links to files in this process's
/// memory, so no token reaches a disk or outlives a crash.
class PrivateTokens {
 public:
  using Files = std::map<std::string, Secret>;

  static Result<std::unique_ptr<PrivateTokens>> make(const Files& files);

  explicit PrivateTokens(Path folder) : folder_(std::move(folder)) {}
  PrivateTokens(const PrivateTokens&) = delete;
  PrivateTokens& operator=(const PrivateTokens&) = delete;
  ~PrivateTokens();

  [[nodiscard]] const Path& folder() const { return folder_; }

 private:
  Path folder_;
  std::vector<Descriptor> files_;
};

/// The files of a token folder, through any links, less hidden ones.
std::vector<Path> token_files(const Path& token_dir);

/// Whether everyone on this host may read or write the file.
bool is_open_to_all(const Path& file);

/// HTCondor's tools pass over a token unless its file is the caller's own and closed to the group. One
/// that root keeps for the service's group is neither, and nor is any Kubernetes Secret. So each call
/// borrows a private copy. A token that is open to all stays refused.
class TokenLender final : public condor::Launcher {
 public:
  explicit TokenLender(condor::Launcher& launcher) : launcher_(launcher) {}

  std::unique_ptr<Child> launch(condor::Command command, std::function<void(condor::Exit)> on_exit) override;

 private:
  condor::Launcher& launcher_;
};

}  // namespace glidepath::cli
