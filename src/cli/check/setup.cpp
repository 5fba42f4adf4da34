#include "cli/check/setup.hpp"

#include <algorithm>
#include <ranges>

#include "base/http/url.hpp"
#include "base/text.hpp"
#include "condor/blocking_runner.hpp"
#include "condor/private_tokens.hpp"
#include "condor/session.hpp"
#include "condor/token_dir.hpp"
#include "config/staging.hpp"
#include "daemon/host.hpp"
#include "publish/credentials/pilot_token.hpp"

namespace glidepath::cli {
namespace {

namespace fs = std::filesystem;
using Kind = SourceId::Kind;

bool is_missing(const Path& file) {
  std::error_code error;
  return !fs::exists(file, error) && !error;
}

/// The default key, and those of the sites that get requests.
std::set<Path> signing_keys_in_use(const cycle::Status& report) {
  const auto& pool = report.config->pool;
  if (!pool.pilot_signing_key) return {};
  std::set<Path> keys{*pool.pilot_signing_key};
  for (const auto& group : report.decisions->groups) {
    for (const auto& entry : group.entries)
      keys.insert(credentials::signing_key_for(credentials::token_site_of(*entry.plan->entry), pool));
  }
  return keys;
}

/// Whether pilots join the pool on the host of this collector. Secondary collectors there share its keys.
bool takes_pilots(const config::Config& config, const std::string& collector) {
  const auto host_of = [](std::string_view node) {
    return lower(http::split_host_and_port(node.substr(0, node.find('?'))).host);
  };
  return config.stage->collectors.empty() ||
         std::ranges::contains(config.stage->collectors | std::views::join, host_of(collector), host_of);
}

class SetupCheck {
 public:
  SetupCheck(const cycle::Status& report, Findings& findings)
      : report_(report), config_(*report.config), findings_(findings) {}

  void run() {
    // Unless the service's user can read what is there, nothing else helps.
    for (const auto& file : secret_files()) check_access(file);
    warn_of_files_without_tokens();
    if (lacks_token(Kind::pool, {}) && !mend_open_tokens(config_.pool.token_dir)) propose_pool_token();
    for (const auto& factory : config_.factories) {
      if (lacks_token(Kind::factory, factory.collector) && !mend_open_tokens(factory.token_dir))
        propose_factory_token(factory);
    }
    for (const auto& group : config_.groups) {
      for (const auto& credential : group.credentials) propose_credential_files(credential);
    }
    for (const auto& key : signing_keys_) check_signing_key(key);
  }

 private:
  [[nodiscard]] const Failure* failure_of(Kind kind, const std::optional<std::string>& name) const {
    for (const auto& [source, status] : report_.sources) {
      if (source.kind == kind && source.name == name.value_or(source.name)) return status.failure();
    }
    return nullptr;
  }

  [[nodiscard]] bool lacks_token(Kind kind, const std::optional<std::string>& name) const {
    const auto* failure = failure_of(kind, name);
    if (failure == nullptr) return false;
    const auto& folder = name ? config_.factory(*name).token_dir : config_.pool.token_dir;
    return failure->kind == Failure::Kind::authentication || condor::token_files(folder).empty();
  }

  [[nodiscard]] std::set<Path> secret_files() const {
    std::set<Path> files;
    const auto add = [&](const std::vector<Path>& more) { files.insert(more.begin(), more.end()); };
    add(condor::token_files(config_.pool.token_dir));
    for (const auto& factory : config_.factories) add(condor::token_files(factory.token_dir));
    for (const auto& group : config_.groups) {
      for (const auto& credential : group.credentials) add(credential.paths());
    }
    if (const auto& ssl = config_.pool.ssl; ssl && !ssl->key.empty()) files.insert(ssl->key);
    files.insert(signing_keys_.begin(), signing_keys_.end());
    std::erase_if(files, is_missing);
    return files;
  }

  void warn_of_files_without_tokens() {
    std::set<Path> folders{config_.pool.token_dir};
    for (const auto& factory : config_.factories) folders.insert(factory.token_dir);
    for (const auto& folder : folders) {
      for (const auto& file : condor::scan_token_dir(folder)) {
        if (file.tokens.empty()) findings_.warn(file.path, "is passed over: " + file.problem);
      }
    }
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
    Findings::Step step{
        "Here: let the service read " + file.string(),
        {fmt::format("chgrp {0} {1} && chmod 640 {1}", group, daemon::shell_word(file.native()))}};
    if (const auto folder = file.parent_path(); !account_may("-x", folder))
      step.commands.push_back(
          fmt::format("chgrp {0} {1} && chmod g+rx {1}", group, daemon::shell_word(folder.native())));
    findings_.to_do(std::move(step));
  }

  bool mend_open_tokens(const Path& token_dir) {
    auto files = condor::token_files(token_dir);
    std::erase_if(files, std::not_fn(condor::is_open_to_all));
    for (const auto& file : files) {
      findings_.to_do({"Here: a token that every user can read is not used",
                       {"chmod o= " + daemon::shell_word(file.native())}});
    }
    return !files.empty();
  }

  [[nodiscard]] std::string install(const std::string& from, const Path& to) const {
    return fmt::format("install -D {} {} {}", account_ ? "-m 640 -g " + account_->name : "-m 600",
                       daemon::shell_word(from), daemon::shell_word(to.native()));
  }

  static std::string create_token(const std::string& identity, std::string_view level,
                                  const std::string& file) {
    return fmt::format("(umask 077; condor_token_create -identity {} -authz READ -authz {} >{})",
                       daemon::shell_word(identity), level, daemon::shell_word(file));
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
    const auto there = condor::token_files(token_dir);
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
    const auto name = daemon::shell_word(key.filename().native());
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
    } else if (!pool_knows_key(key)) {
      findings_.to_do(hand_over);
    }
  }

  /// Presents a token such as a pilot gets.
  bool pool_knows_key(const Path& key) {
    const auto* failure = failure_of(Kind::pool, {});
    if (failure != nullptr && failure->kind == Failure::Kind::timeout) return true;
    const auto& pool = config_.pool;
    const auto tokens =
        credentials::PilotTokenMint::open(key)
            .and_then([&](const auto& mint) {
              credentials::TokenCache none;
              return mint.mint_for("glidepath-check", pool, std::chrono::minutes{10}, report_.now.unix_time,
                                   none);
            })
            .and_then([](const Secret& token) { return condor::PrivateTokens::make({{"pilot", token}}); });
    if (!tokens) {
      findings_.warn("pilot token", "not tried: " + tokens.error());
      return true;
    }
    bool known = true;
    for (const auto& collector : pool.collectors) {
      const auto timeout = std::min(config_.safety.query_timeout, Seconds{10});
      const condor::Session session(runner_.context(), (*tokens)->folder(), timeout, config_.tool_settings);
      const auto answer = runner_.run(session.identity_at(collector));
      const auto whose = key == pool.pilot_signing_key ? "" : " for " + key.filename().string();
      const auto subject = fmt::format("pilot token{} at {}", whose, collector);
      // Pilots are authorised under their sites' names, so a denial of this one says nothing about them.
      if (answer || answer.error().kind == Failure::Kind::authorisation) {
        findings_.ok(subject, "its key and issuer are known");
      } else if (answer.error().kind == Failure::Kind::authentication) {
        known = false;
        const auto why = fmt::format("refused: the collector lacks the key {}, or its TRUST_DOMAIN is not {}",
                                     key.filename().string(), pool.trust_domain);
        if (takes_pilots(config_, collector)) {
          findings_.fail(subject, why,
                         "set pool.trust_domain to what `condor_config_val TRUST_DOMAIN` prints there, and "
                         "give it the key; until then no pilot can join");
        } else {
          findings_.warn(subject, why + "; pilots join at stage.collectors, which were not tried");
        }
      } else {
        findings_.warn(subject, "not tried: " + answer.error().detail);
      }
    }
    return known;
  }

  const cycle::Status& report_;
  const config::Config& config_;
  Findings& findings_;
  std::set<Path> signing_keys_ = signing_keys_in_use(report_);
  std::optional<daemon::ServiceUser> account_ = daemon::service_user(config_.state_dir);
  process::Processes processes_;
  condor::BlockingRunner runner_;
};

}  // namespace

void check_setup(const cycle::Status& report, Findings& findings) { SetupCheck(report, findings).run(); }

void propose_start(const Invocation& invocation, Findings& findings) {
  std::error_code error;
  if (!findings.failed() && fs::exists("/run/systemd/system", error) &&
      fs::equivalent(invocation.config_file, daemon::packaged_config_file, error)) {
    findings.to_do({"Here: start the service, now and at boot", {"systemctl enable --now glidepath"}});
  }
}

}  // namespace glidepath::cli
