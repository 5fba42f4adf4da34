#include "publish/credentials/x509.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "publish/credentials/openssl.hpp"

namespace glidepath::credentials {
namespace {

using ShortName = std::pair<int, const char*>;

/// RFC 4514 writes any other part of a name as its OID.
constexpr std::array<ShortName, 9> short_names{{{NID_commonName, "CN"},
                                                {NID_localityName, "L"},
                                                {NID_stateOrProvinceName, "ST"},
                                                {NID_organizationName, "O"},
                                                {NID_organizationalUnitName, "OU"},
                                                {NID_countryName, "C"},
                                                {NID_streetAddress, "STREET"},
                                                {NID_domainComponent, "DC"},
                                                {NID_userId, "UID"}}};

/// An unreadable time counts as long ago, so that such a certificate has expired.
UnixTime unix_time(const ASN1_TIME* time) {
  std::tm parts{};
  return ASN1_TIME_to_tm(time, &parts) == 1 ? ::timegm(&parts) : 0;
}

std::string subject_of(const X509* certificate) {
  char* line = X509_NAME_oneline(X509_get_subject_name(certificate), nullptr, 0);
  std::string subject = line != nullptr ? line : "";
  OPENSSL_free(line);
  return subject;
}

/// As Python's cryptography package spells it, since GlideinWMS 3.11 hashes that text.
std::string rfc4514_subject_of(const X509* certificate) {
  const auto* name = X509_get_subject_name(certificate);
  std::string subject;
  for (int i = X509_NAME_entry_count(name) - 1; i >= 0; --i) {
    const auto* part = X509_NAME_get_entry(name, i);
    const auto* type = X509_NAME_ENTRY_get_object(part);
    std::array<char, 128> oid{};
    OBJ_obj2txt(oid.data(), oid.size(), type, 1);
    const auto* const known = std::ranges::find(short_names, OBJ_obj2nid(type), &ShortName::first);
    subject += fmt::format("{}{}=", subject.empty() ? "" : ",",
                           known == short_names.end() ? oid.data() : known->second);

    unsigned char* utf8 = nullptr;
    const int length = ASN1_STRING_to_UTF8(&utf8, X509_NAME_ENTRY_get_data(part));
    for (int at = 0; at < length; ++at) {
      const auto c = static_cast<char>(utf8[at]);
      const bool at_edge = (at == 0 && c == '#') || ((at == 0 || at == length - 1) && c == ' ');
      if (at_edge || std::string_view(R"(\"+,;<>)").contains(c)) subject += '\\';
      subject += c;
    }
    OPENSSL_free(utf8);
  }
  return subject;
}

}  // namespace

std::optional<Proxy> parse_proxy(std::string_view pem) {
  const auto reader = reader_of(pem);
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };  // Or it would ask the terminal.
  Proxy proxy;
  auto& validity = proxy.validity;
  while (
      const Owned<X509, X509_free> link{PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)}) {
    if (!validity.expires) proxy.subject = rfc4514_subject_of(link.get());
    if (X509_check_ca(link.get()) == 0) proxy.owner = subject_of(link.get());
    const auto end = unix_time(X509_get0_notAfter(link.get()));
    validity.expires = std::min(end, validity.expires.value_or(end));
    validity.not_before =
        std::max(unix_time(X509_get0_notBefore(link.get())), validity.not_before.value_or(0));
  }
  // A chain that breaks off would yield another owner, and so another id.
  const bool is_whole = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!is_whole || proxy.owner.empty()) return std::nullopt;
  return proxy;
}

}  // namespace glidepath::credentials
