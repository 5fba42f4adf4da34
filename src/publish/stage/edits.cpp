#include "publish/stage/edits.hpp"

#include <algorithm>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "publish/stage/folder.hpp"

namespace glidepath::stage {
namespace {

constexpr std::size_t largest_edit_record = 65536;
constexpr Count most_edits = 1'000'000'000;

/// What `.NAME.edits` holds. A file without one counts as unedited for as long as it is as it was staged.
struct EditRecord {
  std::string sha1{};
  bool was_as_staged = true;
  /// Random, since a host that is set up anew counts from zero, and its edits must not pass for known ones.
  std::string copy = crypto::hex(crypto::random_bytes(4));
  Edits edits{};

  bool operator==(const EditRecord&) const = default;
};

Path edit_record_of(const Path& file) {
  return file.parent_path() / fmt::format(".{}.edits", file.filename().string());
}

EditRecord read_edit_record(const Path& file) {
  const auto text = read_file(edit_record_of(file), largest_edit_record).value_or("");
  const auto words = split(text, " \n");
  const auto edits = words.size() < 3 ? std::nullopt : Edits::parse(std::span(words).subspan(3));
  if (!edits) return {};
  return {std::string(words[0]), words[1] == "staged", std::string(words[2]), *edits};
}

/// `change` gets the record of the content `sha1`, and that which was noted before.
Result<Edits> update_edit_record(const Path& file, const std::string& sha1, const auto& change) {
  const auto before = read_edit_record(file);
  EditRecord record{sha1, is_as_staged(file, sha1), before.copy, before.edits};
  change(record, before);
  if (record == before) return record.edits;
  const auto text = fmt::format("{} {} {}{}\n", sha1, record.was_as_staged ? "staged" : "edited", record.copy,
                                record.edits.text());
  return replace_file(edit_record_of(file), text, readable_by_all).transform([&] { return record.edits; });
}

}  // namespace

bool Edits::include(const Edits& other) const {
  return std::ranges::all_of(other.by_copy, [&](const auto& theirs) {
    const auto ours = by_copy.find(theirs.first);
    return ours != by_copy.end() && ours->second >= theirs.second;
  });
}

std::string Edits::text() const {
  std::string text;
  for (const auto& [copy, count] : by_copy) text += fmt::format(" {}={}", copy, count);
  return text;
}

std::optional<Edits> Edits::parse(std::span<const std::string_view> words) {
  Edits edits;
  for (const auto word : words) {
    const auto parts = split(word, "=");
    const auto count = parts.size() == 2 ? parse_integer(parts[1]).value_or(0) : 0;
    if (count < 1 || count > most_edits || !is_name(parts[0], "._-/")) return std::nullopt;
    edits.by_copy.emplace(parts[0], count);
  }
  return edits;
}

Result<Edits> note_edits(const Path& file, const std::string& sha1, std::string_view instance) {
  return update_edit_record(file, sha1, [&](EditRecord& record, const EditRecord& before) {
    if (sha1 == before.sha1 || (record.was_as_staged && before.was_as_staged)) return;
    // With the instance's name, since an operator may have cloned the folder with its records.
    ++record.edits.by_copy[fmt::format("{}/{}", instance, record.copy)];
  });
}

Result<> adopt_edits(const Path& file, const std::string& sha1, const Edits& edits) {
  const auto merge = [&](EditRecord& record, const EditRecord&) {
    for (const auto& [copy, count] : edits.by_copy) {
      auto& known = record.edits.by_copy[copy];
      known = std::max(known, count);
    }
  };
  return update_edit_record(file, sha1, merge).transform([](const Edits&) {});
}

}  // namespace glidepath::stage
