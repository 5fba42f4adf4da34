#include "condor/token_dir.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/hung_files.hpp"
#include "base/jwt.hpp"
#include "base/text.hpp"

namespace glidepath::condor {
namespace {

constexpr std::size_t largest_file = std::size_t{1} << 20U;
constexpr std::size_t signature_length = 43;  // HMAC-SHA256 in base64.

/// The default of LOCAL_CONFIG_DIR_EXCLUDE_REGEXP, which HTCondor also applies to tokens.
bool is_passed_over(std::string_view name) {
  constexpr std::array endings{"~",       ".pl",       ".py",        ".sh",     ".rpmsave",
                               ".rpmnew", ".dpkg-old", ".dpkg-dist", ".cfsaved"};
  return name.starts_with('.') || name.starts_with('#') ||
         std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

bool is_private_to_us(const Path& file) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 && status.st_uid == ::getuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

std::vector<Secret> tokens_in(std::string_view text) {
  std::vector<Secret> tokens;
  std::string token;
  const auto finish = [&] {
    if (validity_of(token)) tokens.emplace_back(token);
    token.clear();
  };
  for (auto line : split(text, "\r\n")) {
    line = trim(line);
    if (!is_name(line, "-_.") || validity_of(line)) finish();
    if (token.empty() && !line.starts_with('e')) continue;  // Every token begins with `{` in base64.
    token += line;
    if (std::ranges::count(token, '.') >= 2 && token.size() - token.rfind('.') > signature_length) finish();
  }
  finish();
  return tokens;
}

TokenFile read_token_file(const Path& path) {
  if (is_open_to_all(path)) return {.path = path, .problem = "it is open to all users"};
  const auto content = read_file(path, largest_file);
  const auto text = content.and_then(text_in);
  if (!text) return {.path = path, .problem = text.error()};
  TokenFile file{path, tokens_in(*text)};
  if (file.tokens.empty()) file.problem = "it holds no whole token";
  auto lines = split(*content, "\n");
  std::erase_if(lines, [](std::string_view line) { return line.starts_with('#'); });
  file.suits_tools =
      is_private_to_us(path) && std::ranges::equal(lines, file.tokens, {}, {}, &Secret::reveal);
  return file;
}

}  // namespace

std::vector<Path> token_files(const Path& token_dir) {
  std::vector<Path> files;
  for (const auto& each : readable_entries(token_dir)) {
    std::error_code gone;
    if (!is_passed_over(each.path().filename().native()) && each.is_regular_file(gone))
      files.push_back(each.path());
  }
  std::ranges::sort(files);
  return files;
}

// Every actor that runs a tool comes here, so a mount that hangs could take all the scheduler's threads.
// And a revocation must go out even then, which it can with the tokens as they last were.
std::vector<TokenFile> scan_token_dir(const Path& token_dir) {
  static std::mutex mutex;
  static std::map<Path, std::vector<TokenFile>> last_read;
  const auto scan = [token_dir] {
    std::vector<TokenFile> files;
    for (const auto& path : token_files(token_dir)) files.push_back(read_token_file(path));
    return files;
  };
  std::unique_lock lock(mutex);
  const Seconds patience{last_read.contains(token_dir) ? 1 : 5};
  lock.unlock();
  // With the slash, a token that hangs is not taken to mean that the credentials beside it do.
  const auto scanned = unless_hung(token_dir / "", scan, patience);
  lock.lock();
  if (scanned) return last_read[token_dir] = *scanned;
  if (!last_read.contains(token_dir)) return {{.path = token_dir, .problem = scanned.error()}};
  auto files = last_read[token_dir];
  for (auto& file : files) file.suits_tools = false;  // They would hang on it too.
  return files;
}

bool is_open_to_all(const Path& file) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 && (status.st_mode & S_IRWXO) != 0;
}

}  // namespace glidepath::condor
