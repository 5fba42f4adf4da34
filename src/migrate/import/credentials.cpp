// The `security` element of both levels.

#include <algorithm>
#include <array>

#include "base/time.hpp"
#include "config/credentials.hpp"
#include "migrate/import/credential_list.hpp"

namespace glidepath::importer {
namespace {

struct Type {
  std::string_view word, ours, file, second_file;
};
constexpr std::array types{Type{"scitoken", "scitoken", "file", ""},
                           Type{"grid_proxy", "grid_proxy", "file", ""},
                           Type{"x509_cert", "grid_proxy", "file", ""},
                           Type{"auth_file", "auth_file", "file", ""},
                           Type{"text", "auth_file", "file", ""},
                           Type{"key_pair", "key_pair", "public_key", "private_key"},
                           Type{"username_password", "username_password", "username_file", "password_file"}};

constexpr std::array parameters{"project_id", "vm_id", "vm_type", "remote_username"};

Result<Type> type_of(const Credential& credential) {
  const auto is_named = [&](const Type& type) { return credential.has_type(type.word); };
  if (std::ranges::count_if(types, is_named) != 1)
    return fail("Glidepath has no type {}", credential["type"]);
  return *std::ranges::find_if(types, is_named);
}

/// As Python's shlex.split, which upstream used in place of a shell.
yaml::Node command_of(std::string_view line) {
  auto words = yaml::compact(yaml::list());
  char quote = 0;
  bool in_word = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.add(yaml::text(""));
    const auto next = line.substr(i + 1, 1);
    if (c == '\\' && !next.empty() && (quote == 0 || (quote == '"' && (next == "\"" || next == "\\")))) {
      words.children.back().value += line[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.children.back().value += c;
    }
  }
  return words;
}

void add_files(Frontend& frontend, const Credential& credential, const Type& type, yaml::Node& out) {
  out.add(std::string(type.file), frontend.path(credential.setting("absfname")));
  if (!type.second_file.empty())
    out.add(std::string(type.second_file), frontend.path(credential.setting("keyabsfname")));
  if (!credential["pilotabsfname"].empty()) {
    if (type.ours == "scitoken" || type.ours == "grid_proxy" || credential["purpose"] != "request") {
      frontend.notes.warn(credential.line, "pilotabsfname is left out, since a Factory takes none with a {}",
                          type.ours);
    } else {
      out.add("pilot_proxy", frontend.path(credential.setting("pilotabsfname")));
    }
  }
  if (credential["creation_script"].empty()) return;
  auto& renew = out.add("renew", yaml::compact(yaml::mapping()));
  renew.add("command", command_of(credential["creation_script"]));
  if (const auto before = credential.setting("update_frequency");
      !before.value.empty() && before.value != "-1") {
    if (const auto seconds = frontend.count(before); seconds > 0)
      renew.add("before", yaml::word(format_duration(Seconds{*seconds})));
  }
}

Result<> add_payload_keys(Frontend& frontend, const Credential& credential, yaml::Node& out) {
  const auto purpose = credential["purpose"];
  if (!is_name(purpose, "_-")) return fail("its purpose, {}, cannot be part of a file's name", purpose);
  if (!credential["keyabsfname"].empty()) return fail("a payload is one file, and this is a pair");
  out.add("purpose", yaml::text("payload"));
  if (purpose != "payload") out.add("label", yaml::text(purpose));
  frontend.notes.warn(credential.line,
                      "on the pilot a payload's name now includes the group and entry; jobs find this one as "
                      "credential_{}_*_{}.*",
                      purpose, Path(credential.name).filename().string());
  return {};
}

void warn_of_project_id(Frontend& frontend, int line) {
  frontend.notes.warn(line,
                      "an entry of a 3.11 Factory that asks for project_id gets no request with a SciToken, "
                      "since jobs could read "
                      "the token there; `readable_by_jobs: true` on the credential allows that");
}

Result<yaml::Node> convert(Frontend& frontend, const Credential& credential) {
  const bool is_payload = credential["purpose"] != "request";
  if (is_payload && !credential.generator().empty())
    return fail("Glidepath cannot run its generator {}; give the payload a `command`",
                credential.generator());
  auto out = yaml::compact(yaml::mapping());
  if (credential.generator().empty()) {
    const auto type = type_of(credential);
    if (!type) return std::unexpected(type.error());
    out.add("type", yaml::text(std::string(type->ours)));
    if (const auto added = is_payload ? add_payload_keys(frontend, credential, out) : Result<>{}; !added)
      return std::unexpected(added.error());
    add_files(frontend, credential, *type, out);
  } else {
    const auto mint = mint_for(frontend, credential);
    if (!mint) return mint;
    out.add("type", yaml::text("scitoken"));
    out.add("name", yaml::text(credential.name));
    out.add("mint", *mint);
  }
  if (credential["trust_domain"] != "grid") out.add("trust_domain", yaml::text(credential["trust_domain"]));
  if (credential["security_class"] != "frontend")
    out.add("security_class", yaml::text(credential["security_class"]));
  for (const auto* key : parameters) {
    if (!credential[key].empty()) out.add(key, yaml::text(credential[key]));
  }
  if (!is_payload && out.children.front().value == "scitoken") {
    if (frontend.release == Release::v3_10) {
      frontend.notes.note(credential.line,
                          "a 3.11 Factory let jobs read this SciToken under GlideinWMS 3.10. Glidepath sends "
                          "it a format that does "
                          "not, and removes the pilots that were queued before. A Factory that does not tell "
                          "its version gets no "
                          "request until its request_format is set");
    }
    if (!credential["project_id"].empty()) warn_of_project_id(frontend, credential.line);
  }
  return out;
}

/// A Factory keeps one token for each entry. We send the first that fits, so the one that 3.10 sent goes
/// first.
void order_tokens(Frontend& frontend, std::vector<Credential>& list) {
  for (auto first = list.begin(); first != list.end(); ++first) {
    const auto domain = (*first)["trust_domain"];
    const auto is_rival = [&](const Credential& each) {
      return each["purpose"] == "request" && each.has_type("scitoken") && each["trust_domain"] == domain;
    };
    if (std::find_if(list.begin(), list.end(), is_rival) != first) continue;
    auto sent = first;
    for (auto each = first; each != list.end() && sent->generator().empty(); ++each) {
      if (is_rival(*each) && (!each->generator().empty() || (*each)["type"] == "scitoken")) sent = each;
    }
    if (sent == first) continue;
    frontend.notes.note(
        sent->line, "of the SciTokens for {}, this is the one that GlideinWMS sent, so it now comes first",
        domain);
    std::rotate(first, sent, sent + 1);
  }
}

void add_credentials(Frontend& frontend, Level& level, const std::vector<Credential>& shared) {
  auto list = credentials_of(frontend, level);
  std::erase_if(list, [](const Credential& each) { return each["purpose"] == "callback"; });
  if (level.is_group() && level.enabled && list.empty() && shared.empty())
    frontend.notes.warn(level.xml.line, "group {} has no credential, so it can request no pilots",
                        level.name);
  for (const auto& each : level.is_group() ? list : std::vector<Credential>{}) {
    if (std::ranges::contains(shared, each.name, &Credential::name))
      frontend.notes.warn(each.line, "credential {} is listed at the top level too; the two are merged",
                          each.name);
  }
  if (level.is_group() && std::ranges::equal(list, shared, {}, &Credential::settings, &Credential::settings))
    list.clear();
  if (frontend.release == Release::v3_10) order_tokens(frontend, list);

  auto out = yaml::list();
  for (const auto& credential : list) {
    Comments comments;
    for (auto* xml : credential.sources)
      std::ranges::move(xml->take_all_comments(), std::back_inserter(comments));
    const auto converted = convert(frontend, credential);
    if (!converted) {
      frontend.notes.unresolved(credential.line, "credential {} is left out{}: {}", credential.name,
                                level.is_group() ? " of group " + level.name : "", converted.error());
      comments.push_back(fmt::format("Left out, see `unresolved`: {}", credential.name));
    }
    out.add(converted.value_or(yaml::Node{}), comments);
  }
  out.spaced = !level.is_group();
  add_section(level.keys, "credentials", out, level.xml["security"]["credentials"]);
}

/// Returns what holds at this level.
std::string add_sharing(Frontend& frontend, Level& level, const std::string& inherited) {
  static const std::map<std::string, std::string> plugins{
      {"ProxyAll", "split"}, {"ProxyFirst", "first"}, {"CredentialsBasic", "each"}};
  const auto plugin = level.xml["security"].get("proxy_selection_plugin");
  auto sharing = !level.is_group() && frontend.release == Release::v3_11 ? "each" : inherited;
  if (plugins.contains(plugin.value)) {
    sharing = plugins.at(plugin.value);
  } else if (plugin) {
    frontend.notes.unresolved(
        plugin.line,
        "proxy_selection_plugin {} has no counterpart: set credential_sharing to split, first or each",
        plugin.value);
  }
  if (sharing != inherited) level.keys.add("credential_sharing", yaml::text(sharing));
  return sharing;
}

void add_parameters(Frontend& frontend, Level& level) {
  auto& xml = level.xml["security"]["parameters"];
  auto out = yaml::compact(yaml::mapping());
  for (auto* each : frontend.named(xml, "parameter")) {
    const auto name = each->get("name").value;
    const auto value = each->get("value").value;
    const auto type = lower(each->get("type").value);
    const auto* const ours =
        std::ranges::find(parameters, config::parameter_name(name), config::parameter_name);
    if (ours == parameters.end() || type == "generator" || type == "dynamic") {
      frontend.notes.unresolved(
          each->line, "parameter {} ({}) is left out: {}", name, value,
          ours != parameters.end()
              ? "Glidepath cannot run its generator; set a fixed value in credential_parameters"
              : "Glidepath has none such; a proxy for the pilot is a credential's pilot_proxy");
    } else {
      out.add(*ours, yaml::text(value), each->take_all_comments());
      if (*ours == parameters.front()) warn_of_project_id(frontend, each->line);
    }
    each->get("context");
  }
  add_section(level.keys, "credential_parameters", out, xml);
}

}  // namespace

Release infer_release(const Element& root) {
  const auto shows_3_11 = [](const Setting& setting) {
    return setting.name == "purpose" || setting.name == "context" || setting.value == "CredentialsBasic" ||
           (setting.name == "type" && (setting.value == "generator" || setting.value == "dynamic"));
  };
  const bool is_new = root.name == "parameters" ||
                      ((root.name == "credential" || root.name == "security") &&
                       std::ranges::any_of(root.settings, shows_3_11)) ||
                      std::ranges::contains(root.children, Release::v3_11, infer_release);
  return is_new ? Release::v3_11 : Release::v3_10;
}

void import_credentials(Frontend& frontend) {
  auto shared = credentials_of(frontend, frontend.top);
  std::erase_if(shared, [](const Credential& each) { return each["purpose"] == "callback"; });
  std::string sharing = "split";
  for (auto* level : frontend.levels()) {
    auto& xml = level->xml["security"];
    level->keys.remark(xml.take_comments());
    const auto inherited = frontend.top.xml["security"].get("security_name", frontend.name).value;
    if (const auto name = xml.get("security_name", inherited).value; name != inherited)
      level->keys.add("security_name", yaml::text(name));
    add_credentials(frontend, *level, shared);
    if (const auto own = add_sharing(frontend, *level, sharing); !level->is_group()) sharing = own;
    add_parameters(frontend, *level);
    level->keys.remark(xml.take_all_comments());
  }
}

}  // namespace glidepath::importer
