#include "config/stage_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.hpp"

namespace glidepath::config::stage_names {
namespace {

// Not 32 or 40, so that an operator's file named after a checksum is not taken for one of ours.
constexpr std::size_t hash_digits = 20;

bool is_hash(std::string_view part) {
  return part.size() == hash_digits && part.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

bool is_servable(std::string_view name) {
  return is_name(name, "._-+") && !name.starts_with('.') && !name.starts_with('-');
}

bool is_reserved(std::string_view name) {
  constexpr std::array ours{constants,      condor_vars,     untar_dirs, blacklist,
                            load_constants, check_blacklist, signature,  index};
  return std::ranges::contains(ours, name);
}

std::string signed_name(std::string_view name, std::string_view sha1) {
  const auto stem = name.substr(0, name.rfind('.'));
  return fmt::format("{}.{}{}", stem, sha1.substr(0, hash_digits), name.substr(stem.size()));
}

bool is_signed(std::string_view name) {
  const auto parts = split(name, ".");
  return is_servable(name) &&
         std::ranges::any_of(parts | std::views::drop(1) | std::views::reverse | std::views::take(2),
                             is_hash);
}

bool is_version_of(std::string_view name, std::string_view served) {
  const auto hash_at = std::min(name.rfind('.'), name.size()) + 1;
  return served.size() > hash_at && is_signed(served) && served == signed_name(name, served.substr(hash_at));
}

bool bears_hash(std::string_view served, std::string_view sha1) {
  return std::ranges::contains(split(served, "."), sha1.substr(0, hash_digits));
}

}  // namespace glidepath::config::stage_names
