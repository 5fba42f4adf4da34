#pragma once

#include <flatbuffers/detached_buffer.h>

#include <stdexcept>
#include <string>

#include "config/glideinwms_policy.hpp"
#include "records/record.hpp"

/// A record's content, before compression. The readers throw on one that is damaged.
namespace glidepath::records {

/// What a record means by leaving a value out. That is its default, unless the default has changed since.
void when_absent(auto& /*ours*/) {}
inline void when_absent(config::Sizing& sizing) { sizing.policy = config::glideinwms_policy(); }

flatbuffers::DetachedBuffer write_format_2(const cycle::Cycle& cycle);

// Sums of times within these cannot overflow.
constexpr std::int64_t most_nanoseconds = std::int64_t{1} << 61U;
constexpr std::int64_t most_seconds = std::int64_t{1} << 30U;

inline std::int64_t within(std::int64_t time, std::int64_t magnitude) {
  if (time < -magnitude || time > magnitude) throw std::range_error("a time is out of range");
  return time;
}

void read_format_1(std::string& content, Record& record);
void read_format_2(std::string& content, Record& record);

}  // namespace glidepath::records
