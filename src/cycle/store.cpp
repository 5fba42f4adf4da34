#include "cycle/store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "cycle/saved_ledger.hpp"

namespace glidepath::cycle {

// The ledger is written first and read last, so it is never the older of the two, even while a service runs.

SourceResult<State> Store::load() {
  using Text = std::optional<std::string>;
  auto state =
      read("state.json").and_then([](const Text& text) { return text ? decode_state(*text) : State{}; });
  if (!state) {
    return source_failure(
        Failure::Kind::storage, "state.json cannot be used: " + state.error(),
        "it is left untouched: restore it, run the version that wrote it, or move it away to start afresh");
  }
  const auto has_ledger = read("ledger.json").and_then([&](const Text& text) -> Result<> {
    if (!text) return {};
    return decode_ledger(*text).transform(
        [&](Ledger ledger) { state->ledger = std::make_shared<Ledger>(std::move(ledger)); });
  });
  if (has_ledger) return *std::move(state);
  return source_failure(Failure::Kind::storage, "ledger.json cannot be used: " + has_ledger.error(),
                        "it is left untouched: run the version that wrote it, or move it away and then give "
                        "each budget its figure with `glidepath budget TIER --spent N`");
}

SourceResult<> Store::save(const State& state) {
  const auto written =
      (state.ledger ? write("ledger.json", encode(*state.ledger)) : Result<>()).and_then([&] {
        return write("state.json", encode(state));
      });
  if (written) return {};
  return source_failure(Failure::Kind::storage, written.error(),
                        "free some space in state_dir, or mend its permissions");
}

Result<std::optional<std::string>> FileStore::read(const std::string& file) {
  const auto path = folder_ / file;
  std::error_code error;
  if (!std::filesystem::exists(std::filesystem::symlink_status(path, error)) &&
      error == std::errc::no_such_file_or_directory) {
    return std::nullopt;
  }
  return read_file(path, std::size_t{1} << 30U);
}

// Readable by all, so that a service can still open what root's `glidepath down` wrote.
Result<> FileStore::write(const std::string& file, const std::string& text) {
  return replace_file(folder_ / file, text, 0644);
}

Result<Descriptor> lock_state_dir(const Path& state_dir) {
  std::error_code error;
  std::filesystem::create_directories(state_dir, error);
  if (error) return fail("cannot create state_dir {}: {}", state_dir.string(), error.message());

  // The folder itself is locked, which works on a full or read-only disk too.
  Descriptor folder(::open(state_dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return fail("cannot open state_dir {}: {}", state_dir.string(), last_error());
  const auto pid_file = state_dir / "pid";
  if (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return fail("cannot lock state_dir {}: {}", state_dir.string(), last_error());
    return fail("state_dir {} is in use by another glidepath, pid {}; stop it, or choose another state_dir",
                state_dir.string(), trim(read_file(pid_file, 64).value_or("unknown")));
  }
  // Only the message above reads this, so it need not be synced, and failing to write it stops nothing.
  ::unlink(pid_file.c_str());
  const Descriptor pid(::open(pid_file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  write_all(pid.get(), fmt::format("{}\n", ::getpid()));
  for (const auto* part : {".", "records", "accounting", "accounting/owners", "accounting/projects"})
    remove_partial_files(state_dir / part);
  return folder;
}

}  // namespace glidepath::cycle
