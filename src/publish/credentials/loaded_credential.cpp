#include "publish/credentials/loaded_credential.hpp"

#include "base/hung_files.hpp"
#include "base/jwt.hpp"
#include "publish/credentials/x509.hpp"

namespace glidepath::credentials {
namespace {

using config::Credential;
using Type = Credential::Type;

constexpr std::size_t largest_file = 65536;

/// Gathers the parts of one credential. Each step fails on a part that cannot be used.
class Gatherer {
 public:
  Gatherer(const Credential& credential, UnixTime now)
      : credential_(credential), now_(now), loaded_{.id = id_of(credential.name)} {}

  Result<> add_files() {
    switch (credential_.type) {
      case Type::scitoken: return credential_.mint ? add_mint() : add_token_file();
      case Type::grid_proxy: return add_submit_proxy();
      case Type::key_pair: return add_plain_files("PublicKey", "PrivateKey");
      case Type::username_password: return add_plain_files("Username", "Password");
      case Type::auth_file: return add_plain_files("AuthFile", "");
    }
    std::unreachable();
  }

  /// `early` is how many seconds before its start the token counts as valid.
  Result<> add_token(std::string_view text, const std::string& origin, UnixTime early = 0) {
    const auto token = token_in(text);
    if (!token) return fail("{} does not hold a token: {}", origin, token.error());
    loaded_.token = Secret(*token);
    loaded_.id_seed = Secret(token_id_seed(*token));
    loaded_.ids["ScitokenId"] = loaded_.id;
    return limit_to(validity_of(*token).value(), "the token in " + origin, early);
  }

  LoadedCredential finish() { return std::move(loaded_); }

 private:
  static Result<std::string> read(const config::CredentialFile& file) {
    auto content = read_file_unless_hung(file.path, largest_file);
    if (content && trim(*content).empty()) return fail("{} is empty", file.path.string());
    return content;
  }

  void keep(const std::string& parameter, const std::string& id, const std::string& content) {
    loaded_.ids[parameter] = id;
    loaded_.files[id] = Secret(content);
  }

  Result<> limit_to(const Validity& validity, const std::string& what, UnixTime early = 0) {
    if (validity.ends_within({}, now_)) return fail("{} expired at {}", what, format_time(*validity.expires));
    if (validity.not_before > now_ + early)
      return fail("{} is not valid before {}", what, format_time(*validity.not_before));
    loaded_.validity = validity;
    loaded_.expiring = what;
    return {};
  }

  Result<> add_mint() {
    loaded_.ids["ScitokenId"] = loaded_.id;
    return SciTokenMint::open(*credential_.mint).transform([&](auto mint) {
      loaded_.mint = std::move(mint);
    });
  }

  Result<> add_token_file() {
    return read(*credential_.file)
        .and_then([&](const std::string& content) { return add_token(content, credential_.file->path); })
        .transform([&] { loaded_.files[loaded_.id] = *loaded_.token; });
  }

  Result<Proxy> check_proxy(const std::string& content, const Path& file) {
    const auto proxy = parse_proxy(content);
    if (!proxy) return fail("{} does not hold an X.509 proxy", file.string());
    return limit_to(proxy->validity, "the proxy " + file.string()).transform([&] { return *proxy; });
  }

  Result<> add_submit_proxy() {
    const auto content = read(*credential_.file);
    if (!content) return std::unexpected(content.error());
    return check_proxy(*content, credential_.file->path).transform([&](const Proxy& proxy) {
      loaded_.id = id_of(credential_.name + proxy.owner);
      loaded_.id_seed = Secret(proxy_id_seed(proxy.subject));
      keep("SubmitProxy", loaded_.id, *content);
    });
  }

  Result<> add_plain_files(const std::string& first, const std::string& second) {
    const auto add = [&](const std::string& parameter, const config::CredentialFile& file,
                         const std::string& id) {
      return read(file).transform([&](const std::string& content) { keep(parameter, id, content); });
    };
    auto added = add(first, *credential_.file, loaded_.id);
    if (added) loaded_.id_seed = Secret(file_id_seed(loaded_.files.at(loaded_.id).reveal()));
    if (const auto& file = credential_.private_file; added && file)
      added = add(second, *file, id_of(file->as_written));
    return added.and_then([&] { return add_pilot_proxy(); });
  }

  /// A Factory demands one but never opens it, so pilots that join with a token can have any file.
  Result<> add_pilot_proxy() {
    if (!credential_.needs_pilot_proxy()) return {};
    const auto& file = credential_.pilot_proxy;
    if (!file) return fail("{} has no pilot_proxy, without which a Factory refuses it", credential_.name);
    const auto content = read(*file);
    if (!content) return std::unexpected(content.error());
    keep("GlideinProxy", id_of(file->as_written), *content);
    if (!content->contains("-----BEGIN")) return {};
    return check_proxy(*content, file->path).transform([](const Proxy&) {});
  }

  const Credential& credential_;
  UnixTime now_;
  LoadedCredential loaded_;
};

}  // namespace

Result<LoadedCredential> load_credential(const Credential& credential, UnixTime now) {
  Gatherer gatherer(credential, now);
  return gatherer.add_files().transform([&] { return gatherer.finish(); });
}

Result<LoadedCredential> printed_credential(const Credential& credential, const Secret& output,
                                            UnixTime now) {
  // Each token is brand new, so an issuer whose clock is ahead of ours would never give a valid one.
  constexpr UnixTime early = 60;
  Gatherer gatherer(credential, now);
  return gatherer.add_token(output.reveal(), "the output of " + credential.command->arguments.front(), early)
      .transform([&] { return gatherer.finish(); });
}

}  // namespace glidepath::credentials
