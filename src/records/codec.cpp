#include <zstd.h>

#include <algorithm>
#include <spanstream>
#include <sstream>

#include "records/layout.hpp"
#include "service/json.hpp"

namespace glidepath::records {
namespace {

constexpr std::size_t largest_content = std::size_t{4} << 30U;

std::string compress(std::string_view content) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame;
  frame.resize_and_overwrite(ZSTD_compressBound(content.size()), [&](char* room, std::size_t size) {
    const auto used = ZSTD_compress2(context.get(), room, size, content.data(), content.size());
    return ZSTD_isError(used) != 0 ? 0 : used;
  });
  if (frame.empty()) throw std::runtime_error("cannot compress the record");
  return frame;
}

std::string decompress(std::string_view frame) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > largest_content) throw std::runtime_error("its content is not a whole frame");
  std::string content(size, '\0');
  const auto result = ZSTD_decompress(content.data(), content.size(), frame.data(), frame.size());
  if (ZSTD_isError(result) != 0) throw std::runtime_error(ZSTD_getErrorName(result));
  return content;
}

/// The entries, with only the attributes that the planner reads.
std::vector<Entry> as_read(const Offers& offers, const config::Config& config) {
  AttributeNames read{"GLIDEIN_CPUS", "GLIDEIN_ESTIMATED_CPUS", "GLIDEIN_NODES", "GLIDEIN_In_Downtime"};
  for (const auto& group : config.groups) {
    read.merge(AttributeNames(group.entries.references().own));
    read.merge(AttributeNames(group.match.references().entry));
  }
  std::vector<Entry> entries;
  for (const auto& entry : offers.entries) {
    auto& ad = entries.emplace_back(entry->id, Ad{}).ad;
    for (const auto& name : read) ad.set(name, entry->ad[name]);
  }
  return entries;
}

void write_cycle(cereal::Writer& write, const service::Cycle& cycle) {
  const auto& [setup, sight, orders, now, oldest_answer] = *cycle.observation;
  write(*setup.config, sight.pool, sight.queues, std::uint64_t{sight.factories.size()});
  for (const auto& [collector, offers] : sight.factories) {
    write(collector, as_read(*offers, *setup.config), offers->dealings);
  }
  write(orders.downtimes, orders.drains, now.instant, now.unix_time, oldest_answer);
  write(cycle.number, cycle.memories, cycle.gate, cycle.ruled_at, cycle.asleep,
        outcomes_of(*cycle.decisions));
}

void read_cycle(cereal::Reader& read, Record& record) {
  const auto config = std::make_shared<config::Config>();
  const auto seen = std::make_shared<service::Observation>();
  auto& [setup, sight, orders, now, oldest_answer] = *seen;
  std::uint64_t factories = 0;
  read(*config, sight.pool, sight.queues, factories);
  for (; factories > 0; --factories) {
    std::string collector;
    std::vector<Entry> entries;
    const auto offers = std::make_shared<Offers>();
    read(collector, entries, offers->dealings);
    for (auto& entry : entries) offers->entries.push_back(std::make_shared<Entry>(std::move(entry)));
    sight.factories[collector] = offers;
  }
  read(orders.downtimes, orders.drains, now.instant, now.unix_time, oldest_answer);
  auto& cycle = record.cycle;
  read(cycle.number, cycle.memories, cycle.gate, cycle.ruled_at, cycle.asleep, record.outcomes);
  setup.config = config;
  cycle.observation = seen;
}

std::unexpected<std::string> damaged(const std::exception& error) {
  return fail("it is damaged: {}", std::string_view(error.what()).substr(0, 200));
}

}  // namespace

std::string encode(const Summary& summary, const service::Cycle& cycle) {
  std::ostringstream content;
  {
    cereal::Writer write(content);
    write_cycle(write, cycle);
  }
  const Json line{{"format", format},
                  {"version", summary.version},
                  {"time", summary.time},
                  {"cycle", summary.cycle},
                  {"closed_by", summary.closed_by},
                  {"idle_pilots", summary.idle_pilots},
                  {"removing", summary.removing},
                  {"change", summary.change}};
  return dump(line) + '\n' + compress(content.view());
}

Result<Summary> decode_summary(std::string_view bytes) {
  try {
    const auto line = Json::parse(bytes.substr(0, bytes.find('\n')));
    if (const Count written = line.at("format"); written != format) {
      return fail("it has format {}, from another version of Glidepath; this one reads format {}", written,
                  format);
    }
    return Summary{.version = line.at("version"),
                   .time = std::clamp<UnixTime>(line.at("time"), 0, UnixTime{1} << 36U),
                   .cycle = line.at("cycle"),
                   .closed_by = line.at("closed_by").get<std::vector<std::string>>(),
                   .idle_pilots = line.at("idle_pilots"),
                   .removing = line.at("removing"),
                   .change = line.at("change")};
  } catch (const std::exception& error) {
    return damaged(error);
  }
}

Result<Record> decode(std::string_view bytes) {
  auto summary = decode_summary(bytes);
  if (!summary) return std::unexpected(summary.error());
  try {
    auto content = decompress(bytes.substr(bytes.find('\n') + 1));
    std::ispanstream stream{std::span(content)};
    cereal::Reader read(stream);
    Record record{.summary = *std::move(summary), .cycle = {}, .outcomes = {}};
    read_cycle(read, record);
    return record;
  } catch (const std::exception& error) {
    return damaged(error);
  }
}

}  // namespace glidepath::records
