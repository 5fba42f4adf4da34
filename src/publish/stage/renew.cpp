#include "publish/stage/renew.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.hpp"
#include "config/stage_names.hpp"
#include "publish/stage/folder.hpp"

namespace glidepath::stage {
namespace {

/// The first two words of each line. All that leads from one file to another has this form.
using Pairs = std::multimap<std::string, std::string>;

Pairs pairs_in(std::string_view text) {
  Pairs pairs;
  for (const auto line : split(text, "\n")) {
    if (const auto words = split(line, " \t"); words.size() >= 2) pairs.emplace(words[0], words[1]);
  }
  return pairs;
}

Result<std::string> renew_file(const Path& path, std::string_view sha1) {
  auto content = read_served(path);
  if (!content) return content;
  if (sha1_of(*content) != sha1) return fail("{} does not match its signature", path.string());
  if (const auto marked = mark_used(path, *content); !marked) return std::unexpected(marked.error());
  return content;
}

Result<Path> signature_in(const Path& folder, const LevelSignature& level, const Pairs& description) {
  const auto named = description.find("signature");
  if (named == description.end() || !config::stage_names::is_signed(named->second))
    return fail("{} names no signature", (folder / level.description).string());
  return folder / named->second;
}

}  // namespace

Result<std::set<std::string>> signed_files(const Path& folder, const LevelSignature& level) {
  const auto signature = read_served(folder / level.description).and_then([&](const std::string& text) {
    return signature_in(folder, level, pairs_in(text));
  });
  return signature.and_then(read_served).transform([&](const std::string& text) {
    const auto pairs = pairs_in(text);
    auto names = std::ranges::to<std::set>(pairs | std::views::values);
    names.insert(signature->filename());
    return names;
  });
}

std::vector<std::string> editable_files_in(std::string_view list) {
  std::vector<std::string> names;
  for (const auto& [local_name, served_name] : pairs_in(list)) {
    if (served_name == local_name) names.push_back(served_name);
  }
  return names;
}

std::vector<std::string> renew_level(const Path& folder, const LevelSignature& level) {
  const auto description = read_served(folder / level.description).transform(pairs_in);
  if (!description) return {description.error()};
  const auto signature =
      signature_in(folder, level, *description)
          .and_then([&](const Path& path) { return renew_file(path, level.signature_sha1); })
          .transform(pairs_in);
  if (!signature) return {signature.error()};

  std::vector<std::string> damage;
  const auto is_list = [&](const std::string& name) {
    return std::ranges::contains(*description, name, &Pairs::value_type::second);
  };
  for (const auto& [sha1, name] : *signature) {
    const auto content = renew_file(folder / name, sha1);
    if (!content) damage.push_back(content.error());
    if (!content || !is_list(name)) continue;
    // An editable file has no signature, but a pilot fails without it all the same.
    for (const auto& editable : editable_files_in(*content)) {
      std::error_code error;
      if (is_regular_file(symlink_status(folder / editable, error))) continue;
      damage.push_back(fmt::format("{} is missing, or not a regular file", (folder / editable).string()));
    }
  }
  return damage;
}

}  // namespace glidepath::stage
