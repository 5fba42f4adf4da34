#pragma once

#include <functional>
#include <map>
#include <optional>
#include <variant>

#include "condor/session.hpp"
#include "config/config.hpp"
#include "model/publish_result.hpp"

namespace glidepath::credentials {

/// Runs the credentials' commands in the background, each once however many groups name it.
class Renewer {
 public:
  using Executor = std::function<void(std::function<void()>)>;

  /// Files are read only through `on_file_thread`. `on_result` is called whenever a command has ended, and
  /// must not call back at once.
  Renewer(process::Context context, Executor on_file_thread, std::function<void()> on_result)
      : context_(std::move(context)),
        on_file_thread_(std::move(on_file_thread)),
        on_result_(std::move(on_result)) {}
  Renewer(const Renewer&) = delete;
  Renewer& operator=(const Renewer&) = delete;

  /// Starts the commands that are due, and kills those that `config` no longer names. Call it every cycle.
  /// Unless it `may_store`, it leaves out those that renew files.
  void start_due(const config::Config& config, bool may_store);

  [[nodiscard]] bool busy() const;
  [[nodiscard]] CommandResults results() const;

 private:
  struct Job {
    CommandResult result;
    UnixTime refresh_at = 0;  // For a token.
    int failures_in_a_row = 0;
    Instant retry_at;
    std::optional<Task<std::monostate>> running;
  };

  Task<std::monostate> renew_if_due(std::vector<config::Credential> credentials, Job& job, Seconds interval);
  Task<bool> is_due(const config::Credential& credential, const Job& job, Seconds interval) const;
  Task<std::monostate> run(const config::Credential& credential, Job& job, Seconds interval);
  Task<Result<>> accept(const config::Credential& credential, const process::Exit& exit, Job& job) const;
  Task<Result<>> check_files(const config::Credential& credential) const;

  process::Context context_;
  Executor on_file_thread_;
  std::function<void()> on_result_;
  std::map<std::vector<std::string>, Job> jobs_;
};

}  // namespace glidepath::credentials
