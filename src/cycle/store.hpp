#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"
#include "cycle/saved_state.hpp"
#include "model/failure.hpp"

namespace glidepath::cycle {

/// Where the state is kept. The simulation puts a disk that fills up behind this.
class Store {
 public:
  virtual ~Store() = default;

  /// An empty state if none was ever saved.
  SourceResult<State> load();
  SourceResult<> save(const State& state);

 private:
  virtual Result<std::optional<std::string>> read() = 0;
  virtual Result<> write(const std::string& text) = 0;
};

class FileStore final : public Store {
 public:
  explicit FileStore(const Path& state_dir) : file_(state_dir / "state.json") {}

 private:
  Result<std::optional<std::string>> read() override;
  Result<> write(const std::string& text) override;

  Path file_;
};

/// Creates the folder if need be, and holds it until the descriptor is closed or the process ends.
Result<Descriptor> lock_state_dir(const Path& state_dir);

}  // namespace glidepath::cycle
