#include "publish/stage/index.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "config/stage_names.hpp"
#include "config/staging.hpp"

namespace glidepath::stage {
namespace {

constexpr std::string_view index_heading = "glidepath stage index 1";
constexpr std::string_view still_in_use = "in-use";

/// A file of the top level, or of one group.
bool is_stage_path(std::string_view path) {
  using namespace config::stage_names;
  const auto slash = path.find('/');
  if (slash == std::string_view::npos) return is_servable(path);
  return path.starts_with(group_prefix) && is_servable(path.substr(0, slash)) &&
         is_servable(path.substr(slash + 1));
}

/// Returns false if the line is not one that Index::text writes.
bool read_index_line(std::string_view line, Index& index) {
  const auto words = split(line, " ");
  if (words.size() < 4 || !is_stage_path(words[1]) || !is_sha1(words[2])) return false;
  const auto size = parse_integer(words[3]).value_or(-1);
  if (size < 0 || std::cmp_greater(size, config::StagedFile::largest)) return false;
  const Path path(words[1]);
  const Fingerprint content{std::string(words[2]), static_cast<std::size_t>(size)};

  if (!config::stage_names::is_signed(path.filename().native())) {
    const auto edits = Edits::parse(std::span(words).subspan(4));
    return words[0] == "editable" && edits && index.editable_files.try_emplace(path, content, *edits).second;
  }
  if (words[0] != "signed" || words.size() != 5 || !suits_name(path, content.sha1)) return false;
  const auto last_use = parse_integer(words[4]);
  return (last_use || words[4] == still_in_use) &&
         index.signed_files.try_emplace(path, content, last_use).second;
}

}  // namespace

std::string Index::text() const {
  auto text = fmt::format("{}\n", index_heading);
  for (const auto& [path, file] : signed_files) {
    text += fmt::format("signed {} {} {} {}\n", path, file.content.sha1, file.content.size,
                        file.last_use ? std::to_string(*file.last_use) : std::string(still_in_use));
  }
  for (const auto& [path, file] : editable_files)
    text +=
        fmt::format("editable {} {} {}{}\n", path, file.content.sha1, file.content.size, file.edits.text());
  return text;
}

Result<Index> Index::parse(std::string_view text) {
  const auto lines = split(text, "\n");
  if (lines.empty() || lines[0] != index_heading)
    return fail("its index has a format that this release does not know");
  if (lines.size() - 1 > most_files) return fail("its index lists more than {} files", most_files);
  Index index;
  for (const auto line : lines | std::views::drop(1)) {
    if (!read_index_line(line, index))
      return fail("its index has the bad line '{}'", printable(line.substr(0, 300)));
  }
  return index;
}

bool is_sha1(std::string_view text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool suits_name(const Path& file, std::string_view sha1) {
  using namespace config::stage_names;
  const std::string name = file.filename();
  return is_version_of(signature, name) || bears_hash(name, sha1);
}

}  // namespace glidepath::stage
