#include "cli/running_service.hpp"

#include "records/record_store.hpp"

namespace glidepath::cli {

bool runs_with(const report::StatusReport& status, const config::Config& config) {
  return status.config_hash == fmt::format("{:016x}", config.text_hash);
}

std::optional<std::pair<Count, records::Record>> latest_record(const report::StatusReport& status,
                                                               const Path& state_dir) {
  const auto store = records::RecordStore::open(state_dir);
  if (!store || store->items().empty()) return std::nullopt;
  const auto number = store->items().rbegin()->first;
  auto record = store->record(number);
  if (!record) return std::nullopt;
  const auto age = Now::from_system().unix_time - record->summary.time;
  if (age > longest_between_records(Seconds{status.interval_seconds}).count()) return std::nullopt;
  return std::pair(number, *std::move(record));
}

}  // namespace glidepath::cli
