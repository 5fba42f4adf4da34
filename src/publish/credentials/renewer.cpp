#include "publish/credentials/renewer.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/process/processes.hpp"
#include "publish/credentials/loaded_credential.hpp"

namespace glidepath::credentials {
namespace {

using config::Credential;

constexpr std::size_t output_limit = std::size_t{1} << 20U;
constexpr int longest_backoff = 5;  // Intervals.

/// How long we keep a token that does not say when it expires.
constexpr UnixTime unlimited_token_age = 600;

/// What the command printed is never repeated, on either stream, since it may be a credential.
Result<> check_exit(const config::CredentialCommand& command, const process::Exit& exit) {
  const auto& program = command.arguments.front();
  using enum process::Exit::How;
  switch (exit.how) {
    case exited: return exit.code == 0 ? Result<>() : fail("{} exited with status {}", program, exit.code);
    case signalled: return fail("{} was killed by signal {}", program, exit.code);
    case timed_out: return fail("{} did not end within {}", program, format_duration(command.timeout));
    case too_much_output: return fail("{} printed more than {} bytes", program, output_limit);
    case not_started: return fail("its command cannot start: {}", exit.errors);
  }
  std::unreachable();
}

/// Fails with the reason why the files need renewing.
Result<> check_fresh(const Credential& credential, UnixTime now) try {
  return load_credential(credential, now).and_then([&](const LoadedCredential& loaded) -> Result<> {
    const auto& validity = loaded.validity;
    const auto before = credential.renew_before.value_or(validity.lifetime(now).value_or(Seconds{}) / 3);
    if (!validity.ends_within(before, now)) return {};
    return fail("{} expires at {}", loaded.expiring, format_time(*validity.expires));
  });
} catch (const std::exception& error) {
  return fail("{}", error.what());
}

}  // namespace

void Renewer::start_due(const config::Config& config, bool may_store) {
  std::map<std::vector<std::string>, std::vector<Credential>> users;
  for (const auto& group : config.groups) {
    for (const auto& credential : group.credentials) {
      if (credential.command && (may_store || credential.comes_from_command()))
        users[credential.command->arguments].push_back(credential);
    }
  }
  std::erase_if(jobs_, [&](const auto& each) { return !users.contains(each.first); });

  for (auto& [arguments, credentials] : users) {
    auto& job = jobs_[arguments];
    if (job.running && !job.running->done()) continue;
    if (job.running) std::exchange(job.running, std::nullopt)->result();  // Rethrows what it threw.
    job.running.emplace(renew_if_due(std::move(credentials), job, config.interval)).start();
  }
}

bool Renewer::busy() const {
  return std::ranges::any_of(
      jobs_, [](const auto& each) { return each.second.running && !each.second.running->done(); });
}

CommandResults Renewer::results() const {
  CommandResults results;
  for (const auto& [arguments, job] : jobs_) results.emplace(arguments, job.result);
  return results;
}

Task<std::monostate> Renewer::renew_if_due(std::vector<Credential> credentials, Job& job, Seconds interval) {
  for (const auto& credential : credentials) {
    if (!co_await is_due(credential, job, interval)) continue;
    if (job.failures_in_a_row == 0 || context_.now().instant >= job.retry_at)
      co_await run(credential, job, interval);
    co_return {};
  }
  // Someone else may have renewed the files since our command failed.
  job.result.failure.reset();
  job.failures_in_a_row = 0;
  co_return {};
}

Task<bool> Renewer::is_due(const Credential& credential, const Job& job, Seconds interval) const {
  // The next chance is an interval away.
  if (credential.comes_from_command()) co_return context_.now().unix_time + interval.count() > job.refresh_at;
  co_return !co_await check_files(credential);
}

/// `check_fresh` on the file thread.
Task<Result<>> Renewer::check_files(const Credential& credential) const {
  struct Shared {
    std::coroutine_handle<> waiter;
    Result<> outcome;
  };
  struct Wait : std::suspend_always {
    Shared& shared;
    const Executor& on_file_thread;
    std::function<void()> job;
    void await_suspend(std::coroutine_handle<> waiter) {
      shared.waiter = waiter;
      on_file_thread(std::move(job));
    }
  };
  // If this task is cancelled meanwhile, the answer finds nobody to resume.
  const auto shared = std::make_shared<Shared>();
  auto job = [credential, now = context_.now().unix_time, post = context_.post,
              weak = std::weak_ptr(shared)] {
    post([weak, outcome = check_fresh(credential, now)] {
      const auto waiting = weak.lock();
      if (!waiting) return;
      waiting->outcome = outcome;
      waiting->waiter.resume();
    });
  };
  co_await Wait{{}, *shared, on_file_thread_, std::move(job)};
  co_return shared->outcome;
}

Task<std::monostate> Renewer::run(const Credential& credential, Job& job, Seconds interval) {
  const auto started = context_.now().instant;
  process::Command command{.arguments = credential.command->arguments,
                           .environment = process::inherited_environment(),
                           .timeout = credential.command->timeout,
                           .output_limit = output_limit};
  const auto exit = co_await process::run(context_, std::move(command));
  if (const auto accepted = co_await accept(credential, exit, job)) {
    log::info("renewed credential {}", credential.name);
    job.result.failure.reset();
    job.failures_in_a_row = 0;
  } else {
    job.result.failure = fmt::format("cannot renew credential {}: {}", credential.name, accepted.error());
    job.failures_in_a_row = std::min(job.failures_in_a_row + 1, longest_backoff);
    job.retry_at = started + job.failures_in_a_row * interval;
  }
  on_result_();
  co_return {};
}

Task<Result<>> Renewer::accept(const Credential& credential, const process::Exit& exit, Job& job) const {
  if (auto ended = check_exit(*credential.command, exit); !ended) co_return ended;
  const auto now = context_.now().unix_time;
  if (!credential.comes_from_command()) {
    co_return (co_await check_files(credential)).transform_error([&](const std::string& why) {
      return fmt::format("{} succeeded, but {}", credential.command->arguments.front(), why);
    });
  }
  co_return printed_credential(credential, Secret(exit.output), now)
      .transform([&](const LoadedCredential& loaded) {
        const auto& expires = loaded.validity.expires;
        job.result.token = loaded.token;
        job.refresh_at = now + (expires ? (*expires - now) / 2 : unlimited_token_age);
      });
}

}  // namespace glidepath::credentials
