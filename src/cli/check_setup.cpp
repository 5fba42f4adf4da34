#include "cli/check_setup.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "cli/host.hpp"
#include "cli/token_lender.hpp"
#include "condor/session.hpp"
#include "credentials/pilot_token.hpp"
#include "util/text.hpp"

namespace glidepath::cli {
namespace {

namespace fs = std::filesystem;
using Kind = safety::SourceId::Kind;

/// The identity that the tokens in a folder have at a collector. Blocks.
Answer<std::string> identity_at(const std::string& collector, const Path& token_dir, Duration timeout,
                                condor::Launcher& launcher) {
  struct Queue {
    std::mutex mutex;
    std::condition_variable filled;
    std::deque<std::function<void()>> work;
  };
  const auto queue = std::make_shared<Queue>();
  const condor::Context context{launcher, Now::from_system, [queue](std::function<void()> resume) {
                                  const std::scoped_lock lock(queue->mutex);
                                  queue->work.push_back(std::move(resume));
                                  queue->filled.notify_one();
                                }};
  const condor::Session session(context, token_dir, timeout);
  auto task = session.identity_at(collector);
  for (task.start(); !task.done();) {
    std::unique_lock lock(queue->mutex);
    queue->filled.wait(lock, [&] { return !queue->work.empty(); });
    const auto resume = std::move(queue->work.front());
    queue->work.pop_front();
    lock.unlock();
    resume();
  }
  return task.result();
}

bool is_missing(const Path& file) {
  std::error_code error;
  return !fs::exists(file, error) && !error;
}

class SetupCheck {
 public:
  SetupCheck(const service::Report& report, Findings& findings)
      : report_(report), config_(*report.config), findings_(findings) {}

  void run() {
    // Unless the service's user can read what is there, nothing else helps.
    for (const auto& file : secret_files()) check_access(file);
    if (lacks_token(Kind::pool, {}) && !mend_open_tokens(config_.pool.token_dir)) propose_pool_token();
    for (const auto& factory : config_.factories) {
      if (lacks_token(Kind::factory, factory.collector) && !mend_open_tokens(factory.token_dir))
        propose_factory_token(factory);
    }
    for (const auto& group : config_.groups) {
      for (const auto& credential : group.credentials) propose_credential_files(credential);
    }
    if (config_.pool.pilot_signing_key) check_signing_key(*config_.pool.pilot_signing_key);
  }

 private:
  [[nodiscard]] const Failure* failure_of(Kind kind, const std::optional<std::string>& name) const {
    for (const auto& [source, standing] : report_.sources) {
      if (source.kind == kind && source.name == name.value_or(source.name)) return standing.failure();
    }
    return nullptr;
  }

  [[nodiscard]] bool lacks_token(Kind kind, const std::optional<std::string>& name) const {
    const auto* failure = failure_of(kind, name);
    if (failure == nullptr) return false;
    const auto& folder = name ? config_.factory(*name).token_dir : config_.pool.token_dir;
    return failure->kind == Failure::Kind::authentication || token_files(folder).empty();
  }

  [[nodiscard]] std::set<Path> secret_files() const {
    std::set<Path> files;
    const auto add = [&](const std::vector<Path>& more) { files.insert(more.begin(), more.end()); };
    add(token_files(config_.pool.token_dir));
    for (const auto& factory : config_.factories) add(token_files(factory.token_dir));
    for (const auto& group : config_.groups) {
      for (const auto& credential : group.credentials) add(credential.paths());
    }
    if (config_.pool.pilot_signing_key) files.insert(*config_.pool.pilot_signing_key);
    std::erase_if(files, is_missing);
    return files;
  }

  [[nodiscard]] bool account_may(const char* test, const Path& path) {
    const auto exit = processes_.run({.arguments = {"setpriv", "--reuid", account_->name, "--regid",
                                                    account_->name, "--init-groups", "test", test, path},
                                      .environment = {"PATH=/usr/bin:/bin"},
                                      .timeout = config_.safety.query_timeout});
    if (!exit.errors.empty()) findings_.warn(path, fmt::format("access not tried: {}", trim(exit.errors)));
    return exit.succeeded() || !exit.errors.empty();
  }

  /// Root reads anything, so a check that root runs would otherwise pass where the service fails.
  void check_access(const Path& file) {
    if (!account_ || account_may("-r", file)) return;
    const auto& group = account_->name;
    findings_.fail(file, fmt::format("the service's user, {}, cannot read it", account_->name));
    Findings::Step step{"Here: let the service read " + file.string(),
                        {fmt::format("chgrp {0} {1} && chmod 640 {1}", group, shell_word(file.native()))}};
    if (const auto folder = file.parent_path(); !account_may("-x", folder))
      step.commands.push_back(
          fmt::format("chgrp {0} {1} && chmod g+rx {1}", group, shell_word(folder.native())));
    findings_.to_do(std::move(step));
  }

  bool mend_open_tokens(const Path& token_dir) {
    auto files = token_files(token_dir);
    std::erase_if(files, std::not_fn(is_open_to_all));
    for (const auto& file : files) {
      findings_.to_do(
          {"Here: a token that every user can read is not used", {"chmod o= " + shell_word(file.native())}});
    }
    return !files.empty();
  }

  [[nodiscard]] std::string install(const std::string& from, const Path& to) const {
    return fmt::format("install -D {} {} {}", account_ ? "-m 640 -g " + account_->name : "-m 600",
                       shell_word(from), shell_word(to.native()));
  }

  static std::string create_token(const std::string& identity, std::string_view level,
                                  const std::string& file) {
    return fmt::format("(umask 077; condor_token_create -identity {} -authz READ -authz {} >{})",
                       shell_word(identity), level, shell_word(file));
  }

  void propose_pool_token() {
    const auto& domain = config_.pool.trust_domain;
    const auto identity = domain.empty() ? config_.name : config_.name + '@' + domain;
    findings_.to_do(
        {fmt::format("On the central manager, as root: make our token. {} needs ALLOW_READ there and "
                     "at the schedds, and ALLOW_DAEMON there for the monitoring ads",
                     identity),
         {create_token(identity, "DAEMON", "pool.token")}});
    findings_.to_do({"Here, with a copy of pool.token",
                     {install("pool.token", place_for("pool.token", config_.pool.token_dir))}});
  }

  void propose_factory_token(const config::Factory& factory) {
    // Factories may share a folder, so each token is named after its own.
    const auto host = factory.collector.substr(0, factory.collector.find('?'));
    const auto file = fmt::format("factory-{}.token", fmt::join(split(host, ":[]"), "-"));
    findings_.to_do({fmt::format("On the Factory {}, by its operators: make our token", factory.collector),
                     {create_token(factory.my_identity, "ADVERTISE_MASTER", file)}});
    findings_.to_do({"Here, with a copy of " + file, {install(file, place_for(file, factory.token_dir))}});
  }

  /// Over the refused token where that is plain, since beside the new one it could be tried first.
  [[nodiscard]] Path place_for(const std::string& file, const Path& token_dir) const {
    const auto there = token_files(token_dir);
    const auto users = std::ranges::count(config_.factories, token_dir, &config::Factory::token_dir) +
                       (token_dir == config_.pool.token_dir ? 1 : 0);
    return there.size() == 1 && users == 1 ? there.front() : token_dir / file;
  }

  void propose_credential_files(const config::Credential& credential) {
    if (credential.command) return;
    for (const auto& file : credential.paths()) {
      if (!is_missing(file)) continue;
      findings_.to_do({fmt::format("Here, with your {} for the sites in {}", to_string(credential.type),
                                   file.filename().string()),
                       {install(file.filename(), file)}});
    }
  }

  void check_signing_key(const Path& key) {
    const auto name = shell_word(key.filename().native());
    // It must not replace a key that running pilots depend on.
    const Findings::Step hand_over{
        fmt::format("On each central manager, as root, with a copy of {}: let pilots join. If a key of this "
                    "name is there already, use that one here",
                    key.string()),
        {fmt::format(
             R"sh((umask 077; set -C; cat <{0} >"$(condor_config_val SEC_PASSWORD_DIRECTORY)"/{0}))sh", name),
         "condor_reconfig"}};
    if (is_missing(key)) {
      findings_.to_do(
          {"Here: make a signing key for the pilots' tokens, unless the pool has one of this name",
           {"head -c 33 /dev/urandom | base64 | " + install("/dev/stdin", key)}});
      findings_.to_do(hand_over);
    } else if (!pool_knows_key()) {
      findings_.to_do(hand_over);
    }
  }

  /// Presents a token such as a pilot gets. Only a warning, since pilots may report to other collectors.
  bool pool_knows_key() {
    const auto* failure = failure_of(Kind::pool, {});
    if (failure != nullptr && failure->kind == Failure::Kind::timeout) return true;
    auto pool = config_.pool;
    pool.pilot_token_lifetime = std::chrono::minutes{10};
    const auto tokens =
        credentials::PilotTokenMint::open(pool)
            .and_then([&](const auto& mint) {
              return mint.mint_for("glidepath-check", pool, report_.now.unix_time);
            })
            .and_then([](const Secret& token) { return PrivateTokens::make({{"pilot", token}}); });
    if (!tokens) {
      findings_.warn("pilot token", "not tried: " + tokens.error());
      return true;
    }
    bool known = true;
    for (const auto& collector : pool.collectors) {
      const auto timeout = std::min(config_.safety.query_timeout, Seconds{10});
      const auto answer = identity_at(collector, (*tokens)->folder(), timeout, processes_);
      const auto subject = "pilot token at " + collector;
      // Pilots are authorised under their sites' names, so a denial of this one says nothing about them.
      if (answer || answer.error().kind == Failure::Kind::authorisation) {
        findings_.ok(subject, "its key and issuer are known");
      } else if (answer.error().kind == Failure::Kind::authentication) {
        known = false;
        findings_.warn(subject,
                       fmt::format("refused: the collector lacks the key {}, or its TRUST_DOMAIN is not {}",
                                   pool.pilot_signing_key->filename().string(), pool.trust_domain));
      } else {
        findings_.warn(subject, "not tried: " + answer.error().detail);
      }
    }
    return known;
  }

  const service::Report& report_;
  const config::Config& config_;
  Findings& findings_;
  std::optional<Account> account_ = service_account(config_.state_dir);
  condor::Processes processes_;
};

}  // namespace

void check_setup(const service::Report& report, Findings& findings) { SetupCheck(report, findings).run(); }

void propose_start(const Invocation& invocation, Findings& findings) {
  std::error_code error;
  if (!findings.failed() && fs::exists("/run/systemd/system", error) &&
      fs::equivalent(invocation.config_file, packaged_config_file, error)) {
    findings.to_do({"Here: start the service, now and at boot", {"systemctl enable --now glidepath"}});
  }
}

}  // namespace glidepath::cli
