#include "cli/init.hpp"

#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <iostream>

#include "base/classad/value.hpp"
#include "base/crypto.hpp"
#include "base/http/url.hpp"
#include "base/text.hpp"

namespace glidepath::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view starting_configuration =
    R"(# `glidepath check` says what is left to do, and the manual's configuration.md describes every key.
# Relative paths start at this file's folder.

# A Factory tracks our pilots by this name, so changing it later orphans them.
name: {name}
state_dir: {state_dir}

pool:
  collectors: [{collectors}] # one HA set
  schedds: all # or a list of names
  token_dir: tokens/pool
  # Pilots join the pool with tokens from this issuer and key. The collectors need the same key.
  trust_domain: {trust_domain}
  pilot_signing_key: keys/FRONTEND

# The Factory's operators give you both identities, and a token.
factories:
  - collector: {factory}
    identity: {factory_identity}
    my_identity: {my_identity}
    token_dir: tokens/factory

# A 3.11 Factory gives tokens these ids in any case, so with them its upgrade changes none.
credential_ids: 3.11

# What the Factory submits pilots with. The file is read afresh in each cycle.
credentials:
  - {{type: scitoken, name: pilot, file: tokens/pilot.scitoken, trust_domain: grid, security_class: frontend}}

# Pilots download their settings from here, so worker nodes must be able to reach it.
stage:
  url: {stage_url}
  listen: 0.0.0.0:{stage_port}

attrs:
  GLIDEIN_Report_Failed: ALWAYS # A pilot that fails validation tells the pool which script failed.
  # Lets jobs of any size share a pilot. Most entries would cut it into slots of one core.
  SLOTS_LAYOUT: {{value: partitionable, parameter: false}}

# The status page, /metrics and the health checks. They have no authentication.
monitor:
  listen: 127.0.0.1:9319

groups:
  main:
    jobs: JobUniverse == 5
    entries: {entries}
    # Pilots take only such jobs, and are asked for only where this and a job's Requirements can hold.
    start: isUndefined(TARGET.DESIRED_Sites) || stringListMember(MY.GLIDEIN_Site, TARGET.DESIRED_Sites)
)";

constexpr std::uint16_t default_stage_port = 8319;

std::string yaml_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char each : printable(text)) quoted.append(each == '\'' ? 2 : 1, each);
  return quoted + "'";
}

std::string yaml_scalar(const std::string& text) {
  const bool plain = is_name(text, "._-/@:") && !text.starts_with('@') && !text.ends_with(':');
  return plain ? text : yaml_quoted(text);
}

std::string host_of(std::string_view address) {
  return std::string(
      http::without_brackets(http::split_host_and_port(address.substr(0, address.find('?'))).host));
}

/// The port in the URL, unless only root may listen there: a proxy must then be in front.
std::uint16_t stage_port(std::string_view url) {
  const auto parsed = http::Url::parse(url);
  return parsed && url.starts_with("http://") && parsed->port >= 1024 ? parsed->port : default_stage_port;
}

/// Fills in what no flag gave, and notes each guess for the operator to look over.
Result<> complete(InitOptions& options, std::vector<std::string>& notes) {
  process::Processes processes;
  const auto first_of = [&](const std::string& setting) {
    const auto items = daemon::host_setting(setting, processes);
    return items.empty() ? std::string() : items.front();
  };
  const auto assume = [&](std::string_view flag, std::string& option, const std::string& value) {
    if (!option.empty()) return;
    option = value;
    notes.push_back(fmt::format("Assumed {} {}", flag, value));
  };

  if (options.collectors.empty()) {
    options.collectors = daemon::host_setting("COLLECTOR_HOST", processes);
    if (options.collectors.empty())
      return fail("this host's HTCondor has no COLLECTOR_HOST: name the pool's with --collector");
    notes.push_back(fmt::format("Assumed --collector {}", fmt::join(options.collectors, ",")));
  }
  // A host outside any pool has a TRUST_DOMAIN too, which is its own name.
  if (options.trust_domain.empty() && !first_of("COLLECTOR_HOST").empty())
    assume("--trust-domain", options.trust_domain, first_of("TRUST_DOMAIN"));
  if (options.trust_domain.empty())
    return fail(
        "this host is in no pool: give --trust-domain, as the pool's `condor_config_val TRUST_DOMAIN`");
  if (options.stage_url.empty()) {
    const auto host = first_of("FULL_HOSTNAME");
    if (host.empty()) return fail("this host's HTCondor has no FULL_HOSTNAME: give --stage-url");
    assume("--stage-url", options.stage_url, fmt::format("http://{}:{}/stage", host, default_stage_port));
  }
  assume("--factory-identity", options.factory_identity, "gfactory@" + host_of(options.factory));
  assume("--my-identity", options.my_identity, options.name + '@' + host_of(options.factory));
  assume("--vo", options.vo, options.name);
  options.state_dir =
      options.state_dir.empty() ? config::Config{}.state_dir : fs::absolute(options.state_dir);
  return {};
}

std::string render(const InitOptions& options) {
  const auto entries =
      fmt::format("stringListIMember({}, GLIDEIN_Supported_VOs)", Value(options.vo).literal());
  std::vector<std::string> collectors;
  std::ranges::transform(options.collectors, std::back_inserter(collectors), yaml_scalar);
  return fmt::format(starting_configuration, fmt::arg("name", yaml_scalar(options.name)),
                     fmt::arg("state_dir", yaml_scalar(options.state_dir)),
                     fmt::arg("collectors", fmt::format("{}", fmt::join(collectors, ", "))),
                     fmt::arg("trust_domain", yaml_scalar(options.trust_domain)),
                     fmt::arg("factory", yaml_scalar(options.factory)),
                     fmt::arg("factory_identity", yaml_scalar(options.factory_identity)),
                     fmt::arg("my_identity", yaml_scalar(options.my_identity)),
                     fmt::arg("stage_url", yaml_scalar(options.stage_url)),
                     fmt::arg("stage_port", stage_port(options.stage_url)),
                     fmt::arg("entries", is_name(options.vo, "._-/") ? entries : yaml_quoted(entries)));
}

bool is_there(const Path& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error));
}

/// The package's own file has only comments.
bool holds_settings(const Path& file) {
  if (!is_there(file)) return false;
  const auto bytes = read_file(file, std::size_t{4} << 20U);
  const auto text = bytes.and_then(text_in);
  return !text || std::ranges::any_of(split(*text, "\n"), [](std::string_view line) {
    return !trim(line).empty() && !trim(line).starts_with('#');
  });
}

/// Lets the service's group read what root keeps, if there is such a group.
Result<> share(const Path& path, const std::optional<daemon::ServiceUser>& account, mode_t mode) {
  if (account && (::chown(path.c_str(), 0, account->group) != 0 || ::chmod(path.c_str(), mode) != 0))
    return fail("cannot give the group {} access to {}: {}", account->name, path.string(), last_error());
  return {};
}

Result<> make_secret_folder(const Path& folder, const std::optional<daemon::ServiceUser>& account) {
  if (::mkdir(folder.c_str(), 0700) == 0) return share(folder, account, S_ISGID | 0750);
  if (errno == EEXIST) return {};
  return fail("cannot create {}: {}", folder.string(), last_error());
}

Result<> write_all_files(const InitOptions& options, const config::Config& config, const std::string& text,
                         std::vector<std::string>& notes) {
  const auto file = fs::absolute(options.file);
  const auto account = daemon::service_user(config.state_dir);
  const auto& key = *config.pool.pilot_signing_key;
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  if (error) return fail("cannot create {}: {}", file.parent_path().string(), error.message());
  for (const auto& folder : {config.pool.token_dir.parent_path(), config.pool.token_dir,
                             config.factories.front().token_dir, key.parent_path()}) {
    if (auto made = make_secret_folder(folder, account); !made) return made;
  }

  if (options.make_key && is_there(key)) {
    notes.push_back("Kept the signing key " + key.string());
  } else if (options.make_key) {
    // As text, since some releases of HTCondor cut a key at its first zero byte.
    auto made = replace_file(key, crypto::hex(crypto::random_bytes(32)), 0600).and_then([&] {
      return share(key, account, 0640);
    });
    if (!made) return made;
    notes.push_back("Made the signing key " + key.string());
  }
  // Last, so that `init` can be run again after any failure.
  return replace_file(file, text, 0644);
}

ExitCode refuse(std::string_view message) {
  give_up(message);
  return bad_usage;
}

}  // namespace

ExitCode init(InitOptions options) {
  if (holds_settings(options.file))
    return refuse(options.file + " exists already: move it away, or name another file with --config");
  std::vector<std::string> notes;
  if (const auto completed = complete(options, notes); !completed) return refuse(completed.error());

  const auto text = render(options);
  const auto loaded = config::load(options.file, text);
  for (const auto& error : loaded.errors) give_up(error);
  if (!loaded.config) return refuse("these flags make no valid configuration, so nothing is written");
  if (const auto written = write_all_files(options, *loaded.config, text, notes); !written)
    return give_up(written.error());

  for (const auto& note : notes) std::cout << printable(note) << '\n';
  std::cout << fmt::format("Wrote {}. To see what is left to do:\n\n  glidepath check --config {}\n",
                           printable(options.file), printable(daemon::shell_word(options.file)));
  return success;
}

}  // namespace glidepath::cli
