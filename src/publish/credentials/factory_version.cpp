#include "publish/credentials/factory_version.hpp"

namespace glidepath::credentials {

// A package says "glideinWMS v3.11.3-1.osg", and a checkout "glideinWMS v3_11_3 PATCHED".
std::optional<FactoryVersion> FactoryVersion::of(const Entry& entry) {
  const auto said = entry.ad.text("GlideinWMSVersion");
  const auto words = split(said, " ");
  if (words.size() < 2 || !equal_ignoring_case(words[0], "glideinWMS")) return std::nullopt;
  const auto parts = split(words[1].substr(words[1].starts_with('v') ? 1 : 0), "._-");
  const auto number = [&](std::size_t i) {
    return i < parts.size() ? parse_integer(parts[i]) : std::nullopt;
  };
  const auto major = number(0);
  const auto minor = number(1);
  if (!major || !minor) return std::nullopt;
  return FactoryVersion{*major, *minor, number(2).value_or(0)};
}

std::string FactoryVersion::text() const { return fmt::format("{}.{}.{}", major, minor, patch); }

}  // namespace glidepath::credentials
