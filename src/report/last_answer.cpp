#include "report/last_answer.hpp"

#include <algorithm>
#include <ranges>

#include "records/record_store.hpp"

namespace glidepath::report {

std::optional<Observations::LastAnswer> last_recorded_answer(const Path& state_dir,
                                                             const std::string& collector) {
  const auto store = records::RecordStore::open(state_dir);
  if (!store) return std::nullopt;
  // A whole record is slow to read, so its summary picks out the likely ones.
  int tries_left = 3;
  for (const auto number : store->items() | std::views::keys | std::views::reverse) {
    const auto summary = store->summary(number);
    if (!summary || summary->is_closed_by({SourceId::Kind::factory, collector})) continue;
    if (const auto record = store->record(number);
        record && record->cycle.input->snapshot.factories.contains(collector))
      return Observations::LastAnswer{records::replay(record->cycle), summary->time};
    if (--tries_left == 0) break;
  }
  return std::nullopt;
}

}  // namespace glidepath::report
