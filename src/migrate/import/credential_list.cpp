#include "migrate/import/credential_list.hpp"

#include <algorithm>
#include <array>

#include "migrate/import/python/syntax.hpp"

namespace glidepath::importer {
namespace {

constexpr std::array attributes{
    "absfname",         "generator",       "type",        "purpose",       "context",
    "trust_domain",     "security_class",  "keyabsfname", "pilotabsfname", "creation_script",
    "update_frequency", "remote_username", "project_id",  "vm_id",         "vm_type"};

/// What `pool_idx_list="1,4-6"` appends to the file's name. With no such list, one empty suffix.
Result<std::vector<std::string>> suffixes(Element& xml) {
  constexpr std::int64_t most = 1000;
  const auto list = xml.get("pool_idx_list");
  const auto digits = parse_integer(trim(xml.get("pool_idx_len", "0").value));
  if (!list) return std::vector<std::string>{""};
  std::vector<std::string> all;
  for (const auto range : split(list.value, ",")) {
    const auto first = parse_integer(trim(range.substr(0, range.find('-'))));
    const auto last = parse_integer(trim(range.substr(range.find('-') + 1)));
    if (!first || !last || *last < *first || *last - *first >= most - std::ssize(all) || digits < 0 ||
        digits > 20)
      return fail("pool_idx_list and pool_idx_len must give up to {} numbers, as in 1,4-6", most);
    for (std::int64_t i = 0; i <= *last - *first; ++i)
      all.push_back(fmt::format("{:0>{}}", *first + i, std::max<std::int64_t>(*digits, 1)));
  }
  return all;
}

Credential read_credential(const Level& level, Element& xml) {
  Credential credential{.name = "", .line = xml.line, .sources = {&xml}};
  credential.settings = {{"type", "grid_proxy"},
                         {"purpose", "request"},
                         {"trust_domain", "OSG"},
                         {"security_class", level.is_group() ? "group_" + level.name : "frontend"}};
  for (const auto* key : attributes) {
    if (const auto setting = xml.get(key); !setting.value.empty()) credential.settings[key] = setting.value;
  }
  // Any other word names a payload, and keeps its case.
  if (const auto purpose = lower(credential["purpose"]);
      purpose == "request" || purpose == "callback" || purpose == "payload")
    credential.settings["purpose"] = purpose;
  credential.name = credential["absfname"].empty() ? credential["generator"] : credential["absfname"];
  return credential;
}

// Upstream files every setting under the credential's name, so the last word on each is the one that counts.
void merge(Frontend& frontend, Credential credential, std::vector<Credential>& list) {
  const auto earlier = std::ranges::find(list, credential.name, &Credential::name);
  if (earlier == list.end()) return list.push_back(std::move(credential));
  const auto before = earlier->settings;
  for (const auto& [key, value] : credential.settings) earlier->settings[key] = value;
  earlier->sources.push_back(credential.sources.front());
  frontend.notes.warn(
      credential.line, "credential {} is listed twice; the two are merged{}", credential.name,
      before == earlier->settings ? "" : ", and the later settings win, as they did in GlideinWMS");
}

}  // namespace

std::string Credential::operator[](const std::string& key) const {
  const auto found = settings.find(key);
  return found == settings.end() ? "" : found->second;
}

bool Credential::has_type(std::string_view word) const {
  const auto type = lower((*this)["type"]);
  return std::ranges::contains(split(type, "+"), word);
}

std::string Credential::generator() const {
  auto module = has_type("generator") || has_type("dynamic") ? name : (*this)["generator"];
  if (module.ends_with(".py")) module.resize(module.size() - 3);
  return module.substr(module.rfind('/') + 1);
}

Result<std::map<std::string, Value>> Credential::context() const {
  using Type = python::Node::Type;
  const auto source = (*this)["context"];
  std::map<std::string, Value> values;
  // No message quotes the text, since it may hold a passphrase.
  const auto refusal = fail("its context is not a dictionary of constants");
  try {
    const auto mapping = python::parse(source.empty() ? "{}" : std::string_view(source));
    if (mapping.type != Type::display || mapping.word != "dict") return refusal;
    for (std::size_t i = 0; i < mapping.parts.size(); i += 2) {
      const auto key = mapping.parts[i].value.string();
      const auto& value = mapping.parts[i + 1];
      if (!key) return refusal;
      values[std::string(*key)] = value.type == Type::literal ? value.value : Value::Error{};
    }
  } catch (const python::Untranslatable&) {
    return refusal;
  }
  return values;
}

std::vector<Credential> credentials_of(Frontend& frontend, Level& level) {
  std::vector<Credential> list;
  for (auto* xml : level.xml["security"]["credentials"].all("credential")) {
    const auto credential = read_credential(level, *xml);
    const auto each = suffixes(*xml);
    if (!each || credential.name.empty()) {
      frontend.notes.unresolved(xml->line, "a credential is left out: {}",
                                each ? "it has no absfname" : each.error());
      continue;
    }
    if (xml->get("pool_idx_list"))
      frontend.notes.warn(
          xml->line, "each index becomes a credential with these settings, which GlideinWMS's copies lost");
    for (const auto& suffix : *each) {
      auto copy = credential;
      copy.name += suffix;
      if (copy.settings.contains("absfname")) copy.settings["absfname"] = copy.name;
      merge(frontend, std::move(copy), list);
    }
  }
  if (!level.is_group()) return list;
  for (auto& shared : credentials_of(frontend, frontend.top)) {
    const auto own = std::ranges::find(list, shared.name, &Credential::name);
    if (own != list.end()) own->settings.merge(shared.settings);
  }
  return list;
}

}  // namespace glidepath::importer
