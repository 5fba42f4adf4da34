#include "config/credentials.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "config/reader.hpp"

namespace glidepath::config {
namespace {

using Type = Credential::Type;

constexpr std::size_t most_credentials = 200;

struct Parameter {
  const char* key;
  const char* name;
};
constexpr std::array known_parameters{Parameter{"project_id", "ProjectId"}, Parameter{"vm_id", "VMId"},
                                      Parameter{"vm_type", "VMType"},
                                      Parameter{"remote_username", "RemoteUsername"}};

bool read_line(const Field& field, std::string& text) {
  if (!field.read(text)) return false;
  if (!text.empty() && is_plain_text(text)) return true;
  field.error("must be one line of text");
  return false;
}

void read_parameters(Section& section, CredentialParameters& parameters) {
  for (const auto& [key, name] : known_parameters) {
    if (section[key] && section[name]) section[name].error(fmt::format("is already set as {}", key));
    if (std::string value; read_line(section[key], value) || read_line(section[name], value))
      parameters[name] = value;
  }
}

std::optional<CredentialFile> read_location(const Field& field) {
  CredentialFile file;
  if (!field.read(file.path)) return std::nullopt;
  field.read(file.as_written);
  return file;
}

CredentialCommand read_command(Section& section) {
  CredentialCommand command;
  const auto field = section["command"].required();
  for (const auto& item : field.items()) {
    auto& argument = command.arguments.emplace_back();
    if (!item.read(argument) || command.arguments.size() > 1) continue;
    if (field.is_scalar() && argument.contains(' ')) {
      field.error("is not given to a shell: write a list, such as [program, argument]");
    } else if (Path program; (argument.empty() || argument.contains('/')) && item.read(program)) {
      argument = program;
    }
  }
  if (field && command.arguments.empty()) field.error("needs a program to run");
  section["timeout"].read(command.timeout);
  return command;
}

Mint read_mint(const Field& field) {
  Mint mint;
  auto section = field.section();
  section["signing_key"].required().read(mint.signing_key);
  if (Path file; section["passphrase_file"].read(file)) mint.passphrase_file = file;
  read_line(section["key_id"].required(), mint.key_id);
  if (read_line(section["issuer"].required(), mint.issuer) && !mint.issuer.starts_with("https://"))
    section["issuer"].error("must start with https://, or no site can fetch the key to verify a token");
  read_line(section["scope"], mint.scope);
  section["lifetime"].read(mint.lifetime);
  return mint;
}

void read_token_source(const Field& item, Section& section, Credential& credential) {
  credential.file = read_location(section["file"]);
  if (section["command"]) credential.command = read_command(section);
  if (section["mint"]) credential.mint = read_mint(section["mint"]);
  const auto is_written = [&](const char* key) { return bool(section[key]); };
  if (item.is_section() && std::ranges::count_if(std::array{"file", "command", "mint"}, is_written) != 1)
    item.error("a scitoken needs exactly one of file, command and mint");
}

void read_source(const Field& item, Section& section, Credential& credential) {
  const auto required = [&](const char* key) { return read_location(section[key].required()); };
  switch (credential.type) {
    case Type::scitoken: return read_token_source(item, section, credential);
    case Type::grid_proxy:
    case Type::auth_file: credential.file = required("file"); break;
    case Type::key_pair:
      credential.file = required("public_key");
      credential.private_file = required("private_key");
      break;
    case Type::username_password:
      credential.file = required("username_file");
      credential.private_file = required("password_file");
      break;
  }
  if (!credential.needs_pilot_proxy()) return;
  credential.pilot_proxy = read_location(section["pilot_proxy"]);
  if (!section["pilot_proxy"])
    section["pilot_proxy"].warn("is not set, and a Factory refuses this type of credential without one");
}

void read_upkeep(Section& section, Credential& credential) {
  if (Seconds before; section["warn_before"].read(before)) credential.warn_before = before;
  if (!section["renew"]) return;
  auto renew = section["renew"].section();
  credential.command = read_command(renew);
  if (Seconds before; renew["before"].read(before)) credential.renew_before = before;
}

void read_purpose(Section& section, Credential& credential) {
  section["purpose"].choose(credential.purpose);
  if (section["label"].read_name(credential.label, "_-") && !credential.is_payload())
    section["label"].error("only a credential with `purpose: payload` has a label");
  if (!credential.is_payload()) return;
  if (credential.type == Type::key_pair || credential.type == Type::username_password)
    section["type"].error("a payload is one file: use scitoken, grid_proxy, or auth_file for any other");
  if (credential.type == Type::scitoken && section["mint"])
    section["mint"].error("makes tokens that submit to sites, which jobs must not get; use file or command");
}

Credential read_credential(const Field& item) {
  Credential credential;
  auto section = item.section();
  section["type"].required().choose(credential.type);
  read_purpose(section, credential);
  read_source(item, section, credential);
  const bool has_files = !credential.command && !credential.mint;
  if (has_files) read_upkeep(section, credential);
  if (credential.file) credential.name = credential.file->as_written;
  read_line(has_files || credential.file ? section["name"] : section["name"].required(), credential.name);
  section["trust_domain"].read_name(credential.trust_domain, "._-@:/");
  section["security_class"].read_name(credential.security_class, "._-");
  read_parameters(section, credential.parameters);
  if (credential.is_submit_token()) section["readable_by_jobs"].read(credential.readable_by_jobs);
  return credential;
}

/// Whether the two would overwrite each other's requests, or are one file under two spellings.
bool is_same(const Credential& a, const Credential& b) {
  const auto is_unnamed = [](const Credential& each) {
    return each.file && each.name == each.file->as_written;
  };
  if (a.purpose != b.purpose) return false;
  return a.name == b.name || (is_unnamed(a) && is_unnamed(b) && a.file->path == b.file->path);
}

/// A Factory stores each file under one security class, so the other would find none.
void check_pilot_proxies(const Field& field, const std::vector<Credential>& credentials) {
  std::map<std::string, std::string> classes;
  for (const auto& each : credentials) {
    if (!field || !each.pilot_proxy) continue;
    const auto& file = each.pilot_proxy->as_written;
    if (classes.try_emplace(file, each.security_class).first->second != each.security_class)
      field.warn(fmt::format(
          "a Factory gives the pilot_proxy {} to one security class only; use a file for each", file));
  }
}

}  // namespace

std::optional<std::string> parameter_name(std::string_view spelling) {
  for (const auto& [key, name] : known_parameters) {
    if (equal_ignoring_case(spelling, key) || equal_ignoring_case(spelling, name)) return name;
  }
  if (equal_ignoring_case(spelling, "username")) return "RemoteUsername";
  return std::nullopt;
}

std::vector<Path> Credential::paths() const {
  std::vector<Path> paths;
  for (const auto* part : {&file, &private_file, &pilot_proxy}) {
    if (*part) paths.push_back((*part)->path);
  }
  if (mint) paths.push_back(mint->signing_key);
  if (mint && mint->passphrase_file) paths.push_back(*mint->passphrase_file);
  return paths;
}

void read_credentials(const Field& field, std::vector<Credential>& credentials) {
  const auto items = field.items();
  if (items.empty()) return;
  if (items.size() > most_credentials)
    return field.error(
        fmt::format("has {} credentials, and the limit is {}", items.size(), most_credentials));
  std::vector<Credential> merged;
  const auto add = [&](const Credential& credential) {
    const bool is_new =
        std::ranges::none_of(merged, [&](const auto& each) { return is_same(each, credential); });
    if (is_new) merged.push_back(credential);
    return is_new;
  };
  for (const auto& item : items) {
    const auto credential = read_credential(item);
    if (!add(credential) && !credential.name.empty())
      item.warn(fmt::format("has no effect: {} is already in this list", credential.name));
  }
  for (const auto& inherited : credentials) add(inherited);
  check_pilot_proxies(field, merged);
  credentials = std::move(merged);
}

void read_credential_policy(Section& level, CredentialPolicy& policy) {
  level["credential_sharing"].choose(policy.sharing);
  auto parameters = level["credential_parameters"].section();
  read_parameters(parameters, policy.parameters);
}

}  // namespace glidepath::config
