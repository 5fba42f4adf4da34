#include "credentials/expiry.hpp"

#include <limits>

#include "credentials/jwt.hpp"
#include "util/text.hpp"

namespace glidepath::credentials {
namespace {

constexpr std::size_t largest_file = 65536;

UnixTime end_of(const Result<Validity>& validity) {
  using Limits = std::numeric_limits<UnixTime>;
  return validity ? validity->expires.value_or(Limits::max()) : Limits::min();
}

/// What HTCondor passes over by default: hidden files, and those that editors and RPM leave.
bool is_litter(const std::string& name) {
  return name.starts_with('.') || name.starts_with('#') || name.ends_with('~') ||
         name.ends_with(".rpmsave") || name.ends_with(".rpmnew");
}

}  // namespace

void Expiries::add(std::string_view kind, const std::string& name, const Result<Validity>& validity) {
  auto& kept = all_.try_emplace({std::string(kind), name}, validity).first->second;
  if (end_of(validity) < end_of(kept)) kept = validity;
}

void Expiries::add_token_dir(const Path& folder) {
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    if (is_litter(each->path().filename())) continue;
    const auto content = read_file(each->path(), largest_file).value_or("");
    for (const auto line : split(content, "\r\n")) {
      const auto validity = validity_of(trim(line));
      if (!validity) continue;
      add("idtoken", each->path(),
          validity->ends_within({}, now_) ? fail("it expired at {}", format_time(*validity->expires))
                                          : Result<Validity>(*validity));
    }
  }
}

}  // namespace glidepath::credentials
