#include "records/record_store.hpp"

#include <algorithm>
#include <fstream>

namespace glidepath::records {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digits = 9;
constexpr std::size_t largest_file = std::size_t{1} << 30U;

/// A small record counts as this much, which also bounds their number.
std::uintmax_t weight(std::uintmax_t size) { return std::max<std::uintmax_t>(size, 16384); }

std::string name_of(Count number, bool marks_change) {
  return fmt::format("{:0{}}{}.record", number, digits, marks_change ? ".change" : "");
}

}  // namespace

Result<RecordStore> RecordStore::open(const Path& state_dir) {
  RecordStore store(state_dir / "records");
  const auto files = list_folder(store.folder_);
  if (!files) return std::unexpected(files.error());
  for (const auto& file : *files) {
    const auto name = file.path().filename().string();
    const auto number = parse_integer(name.substr(0, digits));
    const bool marks_change = name.contains(".change");
    std::error_code gone;
    const auto size = file.file_size(gone);
    if (!gone && number > 0 && name == name_of(*number, marks_change))
      store.items_[*number] = {marks_change, size};
  }
  if (!store.items_.empty()) store.next_ = store.items_.rbegin()->first + 1;
  return store;
}

Path RecordStore::file_of(Count number) const {
  return folder_ / name_of(number, items_.at(number).marks_change);
}

Result<Summary> RecordStore::summary(Count number) const {
  std::string line;
  if (!std::getline(std::ifstream(file_of(number)), line)) return fail("it cannot be read: {}", last_error());
  return decode_summary(line);
}

Result<Record> RecordStore::record(Count number) const {
  if (!items_.contains(number)) return fail("there is no record {}; `glidepath replay` lists them", number);
  return read_file(file_of(number), largest_file)
      .and_then(decode)
      .transform_error(
          [&](const std::string& why) { return fmt::format("record {} cannot be used: {}", number, why); });
}

// Changes are kept longest, but never squeeze the latest cycles into less than a quarter of the room.
void RecordStore::trim(std::uintmax_t to) {
  std::uintmax_t total = 0;
  std::uintmax_t routine = 0;
  for (const auto& [number, item] : items_) {
    total += weight(item.size);
    routine += item.marks_change ? 0 : weight(item.size);
  }
  while (total > to) {
    const bool drop_change = routine <= to / 4;
    const auto oldest =
        std::ranges::find(items_, drop_change, [](const auto& each) { return each.second.marks_change; });
    total -= weight(oldest->second.size);
    routine -= drop_change ? 0 : weight(oldest->second.size);
    std::error_code ignored;
    fs::remove(file_of(oldest->first), ignored);
    items_.erase(oldest);
  }
}

Result<> RecordStore::add(const std::string& bytes, bool marks_change, std::uintmax_t room) {
  if (weight(bytes.size()) > room)
    return fail("it takes {} bytes, more than records.megabytes allows", bytes.size());
  std::error_code error;
  fs::create_directory(folder_, error);
  trim(room - weight(bytes.size()));

  // The state shares this disk, and failing to write it would close the gate.
  constexpr std::uintmax_t left_for_state = std::uintmax_t{32} << 20U;
  if (const auto space = fs::space(folder_, error);
      !error && space.available < left_for_state + bytes.size()) {
    return fail("the disk that holds {} is nearly full", folder_.string());
  }
  return replace_file(folder_ / name_of(next_, marks_change), bytes, 0600).transform([&] {
    items_[next_++] = {marks_change, bytes.size()};
  });
}

}  // namespace glidepath::records
