#include <zstd.h>

#include <algorithm>
#include <ranges>

#include "base/json.hpp"
#include "model/stated_size.hpp"
#include "records/formats.hpp"

namespace glidepath::records {
namespace {

constexpr std::size_t largest_content = (std::size_t{2} << 30U) - 2;  // What FlatBuffers can hold.
constexpr std::size_t best_compression = 32768;                       // That zstd can reach.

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
  if (size > std::min(largest_content, frame.size() * best_compression))
    throw std::runtime_error("its content is not a whole frame");
  std::string content(size, '\0');
  const auto result = ZSTD_decompress(content.data(), content.size(), frame.data(), frame.size());
  if (ZSTD_isError(result) != 0) throw std::runtime_error(ZSTD_getErrorName(result));
  return content;
}

/// Of an entry's ad, besides what describes its pilots.
AttributeNames read_of_entries(const config::Config& config) {
  AttributeNames read{"GLIDEIN_In_Downtime"};
  for (const auto& group : config.groups) {
    read.merge(AttributeNames(group.entries.references().own));
    read.merge(AttributeNames(group.match.references().entry));
    read.merge(group.sizing.attributes().entry);
  }
  for (const auto& tier : config.tiers) read.merge(tier.read_of_entries());
  if (!config.tiers.empty()) read.insert("LastHeardFrom");  // It shows that a count is frozen.
  return read;
}

/// The cycle with only those of a Factory's attributes that the planner or the gate reads.
cycle::Cycle as_read(cycle::Cycle cycle) {
  const auto input = std::make_shared<cycle::CycleInput>(*cycle.input);
  const auto read = read_of_entries(*input->setup.config);
  for (auto& [collector, ads] : input->snapshot.factories) {
    const auto kept = std::make_shared<FactoryAds>();
    kept->clients = ads->clients;
    for (const auto& entry : ads->entries) {
      Ad ad;
      for (const auto& [name, value] : entry->ad) {
        if (read.contains(name) || describes_pilots(name)) ad.set(name, value);
      }
      kept->entries.push_back(std::make_shared<Entry>(entry->id, std::move(ad)));
    }
    ads = kept;
  }
  cycle.input = input;
  return cycle;
}

/// What the planner takes for granted, because the readers of ads see to it.
void require_consistent(const Record& record) {
  const auto require = [](bool holds) {
    if (!holds) throw std::range_error("its parts do not fit together");
  };
  const auto& input = *record.cycle.input;
  require(input.setup.config != nullptr);
  const auto groups = input.setup.config->groups.size();
  require(record.cycle.memories.size() == groups && record.outcomes.size() == groups);
  for (const auto& group : input.setup.config->groups) require(group.removal.type <= Removal::all);
  for (const auto& drain : input.orders.drains) require(drain.level <= Removal::all);
  for (const auto& request : record.outcomes | std::views::join)
    require(request.proposed <= Removal::all && request.permitted <= Removal::all);
  for (const auto& [collector, ads] : input.snapshot.factories) {
    require(ads != nullptr);
    for (const auto& client : ads->clients | std::views::values) require(client.heard_at >= 0);
    for (const auto& entry : ads->entries) require(entry->id.collector == collector);
  }
  for (const auto& [schedd, queue] : input.snapshot.queues) {
    if (!queue) continue;
    for (const auto& group : input.setup.config->groups) {
      std::ignore = queue->columns_of(group.jobs.references().own);
      std::ignore = queue->columns_of(group.match.references().job);
    }
    std::ignore = queue->columns_of({"RequestCpus"});
    for (const auto& shape : queue->shapes) require(shape.cells.size() == queue->attributes.size());
  }
}

std::unexpected<std::string> damaged(const std::exception& error) {
  return fail("it is damaged: {}", std::string_view(error.what()).substr(0, 200));
}

}  // namespace

AttributeNames left_out_of_entries(const config::Config& config, AttributeNames names) {
  const auto read = read_of_entries(config);
  std::erase_if(names,
                [&](const std::string& name) { return read.contains(name) || describes_pilots(name); });
  return names;
}

std::string encode(const Summary& summary, const cycle::Cycle& cycle) {
  const auto content = write_format_2(as_read(cycle));
  const Json line{{"format", format},
                  {"version", summary.version},
                  {"time", summary.time},
                  {"cycle", summary.cycle},
                  {"closed_by", summary.closed_by},
                  {"idle_pilots", summary.idle_pilots},
                  {"removing", summary.removing},
                  {"change", summary.change}};
  return dump(line) + '\n' + compress({reinterpret_cast<const char*>(content.data()), content.size()});
}

Result<Summary> decode_summary(std::string_view bytes) {
  try {
    const auto line = parse_shallow(bytes.substr(0, bytes.find('\n')));
    const Count written = line.at("format");
    if (written < 1 || written > format) {
      return fail("it has format {}, from another version of Glidepath; this one reads formats up to {}",
                  written, format);
    }
    return Summary{.format = written,
                   .version = line.at("version"),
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
    Record record{.summary = *std::move(summary), .cycle = {}, .outcomes = {}};
    (record.summary.format == 1 ? read_format_1 : read_format_2)(content, record);
    require_consistent(record);
    return record;
  } catch (const std::exception& error) {
    return damaged(error);
  }
}

}  // namespace glidepath::records
