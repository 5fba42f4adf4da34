#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"
#include "cycle/saved_state.hpp"
#include "model/failure.hpp"

namespace glidepath::cycle {

/// Where the state and its ledger are kept. The simulation puts a disk that fills up behind this.
class Store {
 public:
  virtual ~Store() = default;

  /// An empty state if none was ever saved.
  SourceResult<State> load();
  SourceResult<> save(const State& state);

 private:
  virtual Result<std::optional<std::string>> read(const std::string& file) = 0;
  virtual Result<> write(const std::string& file, const std::string& text) = 0;
};

class FileStore final : public Store {
 public:
  explicit FileStore(Path state_dir) : folder_(std::move(state_dir)) {}

 private:
  Result<std::optional<std::string>> read(const std::string& file) override;
  Result<> write(const std::string& file, const std::string& text) override;

  Path folder_;
};

/// Creates the folder if need be, and holds it until the descriptor is closed or the process ends.
Result<Descriptor> lock_state_dir(const Path& state_dir);

}  // namespace glidepath::cycle
