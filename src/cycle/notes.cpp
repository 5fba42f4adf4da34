#include "cycle/notes.hpp"

#include <stdexcept>

#include "base/json.hpp"
#include "cycle/saved_ledger.hpp"

namespace glidepath::cycle {
namespace {

/// A heartbeat takes 256 KiB.
constexpr std::size_t room_for_parts = std::size_t{250} << 10U;

Count noted_count(const Json& json) {
  if (!json.is_number_unsigned() || json.get<std::uint64_t>() > std::uint64_t{1} << 39U)
    throw std::range_error("a count or a time is out of range");
  return json.get<Count>();
}

Json noted(const SharedDowntimes& shared) {
  auto held = Json::array();
  for (const auto& each : shared.downtimes) {
    if (each.id.origin.empty()) continue;
    held.push_back({each.id.origin, each.id.number, each.scope.group, each.scope.entry, each.scope.site,
                    std::max<UnixTime>(each.start, 0), or_null(each.end)});
  }
  return {{"seen", shared.seen}, {"held", std::move(held)}};
}

SharedDowntimes noted_downtimes(const Json& json) {
  SharedDowntimes shared;
  for (const auto& [origin, number] : json.at("seen").items()) shared.seen[origin] = noted_count(number);
  for (const auto& row : json.at("held")) {
    shared.downtimes.push_back(
        {.scope = {row.at(2), row.at(3), row.at(4)},
         .start = noted_count(row.at(5)),
         .end = row.at(6).is_null() ? std::nullopt : std::optional(noted_count(row.at(6))),
         .id = {row.at(0), noted_count(row.at(1))}});
  }
  return shared;
}

Json noted(const std::map<std::string, Seconds>& schedds) {
  auto rows = Json::array();
  for (const auto& [name, missing_for] : schedds) rows.push_back(Json::array({name, missing_for.count()}));
  return rows;
}

std::map<std::string, Seconds> noted_schedds(const Json& json) {
  std::map<std::string, Seconds> schedds;
  for (const auto& row : json) schedds[row.at(0)] = Seconds{std::min<Count>(noted_count(row.at(1)), 1 << 30)};
  return schedds;
}

Json noted(const SharedIds::Earlier& earlier) {
  auto rows = Json::array();
  for (const auto& [key, places] : earlier) {
    auto listed = Json::array();
    for (const auto& [where, queued] : places)
      listed.push_back({where.first, where.second.collector, where.second.name, queued});
    rows.push_back(
        {key.id, key.class_digest, key.token_in_3_10_format, key.type, key.id_in_3_10, std::move(listed)});
  }
  return rows;
}

SharedIds::Earlier noted_ids(const Json& json) {
  SharedIds::Earlier earlier;
  for (const auto& row : json) {
    auto& places = earlier[{row.at(0), row.at(1), row.at(2).get<bool>(), row.at(3), row.at(4)}];
    for (const auto& at : row.at(5)) places[{at.at(0), {at.at(1), at.at(2)}}] = noted_count(at.at(3));
  }
  return earlier;
}

/// Writes an object, with those of its parts that fit.
class NotesWriter {
 public:
  bool add(std::string_view key, std::string_view json) {
    if (text_.size() + json.size() > room_for_parts) return false;
    text_ += fmt::format(",\"{}\":{}", key, trim(json));
    return true;
  }

  [[nodiscard]] std::string text() const { return fmt::format("{{\"format\":{}{}}}", Notes::format, text_); }

 private:
  std::string text_;
};

void read_part(const Json& json, const char* key, const auto& read) try {
  if (json.contains(key)) read(json.at(key));
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): one odd part must not cost the others.
}

std::optional<SharedLedger> noted_ledger(const Json& json, bool has_lines) {
  auto ledger = decode_ledger(dump(json));
  return ledger ? std::optional(SharedLedger{*std::move(ledger), has_lines}) : std::nullopt;
}

}  // namespace

EncodedNotes encode(const Notes& notes) {
  NotesWriter writer;
  std::vector<std::string> left_out;
  const auto add = [&](const char* key, const Json& json) {
    if (!writer.add(key, dump(json))) left_out.emplace_back(key);
  };
  add("number", notes.number);
  add("has_led", notes.has_led);
  if (notes.time) add("time", *notes.time);
  add("knows_ids_at", notes.ids.known_at);
  if (notes.downtimes) add("downtimes", noted(*notes.downtimes));
  add("schedds", noted(notes.schedds));
  if (notes.ledger && !writer.add("ledger", encode(notes.ledger->ledger))) {
    auto accounts = notes.ledger->ledger;
    accounts.lines.clear();
    left_out.emplace_back(writer.add("accounts", encode(accounts)) ? "the ledger's lines" : "the ledger");
  }
  add("earlier_ids", noted(notes.ids.earlier));
  return {writer.text(), std::move(left_out)};
}

std::optional<Notes> decode_notes(std::string_view text) try {
  const auto json = parse_shallow(text);
  if (noted_count(json.at("format")) != Notes::format) return std::nullopt;
  Notes notes{.number = noted_count(json.at("number")), .has_led = json.value("has_led", false)};
  read_part(json, "time", [&](const Json& part) { notes.time = noted_count(part); });
  read_part(json, "downtimes", [&](const Json& part) { notes.downtimes = noted_downtimes(part); });
  read_part(json, "schedds", [&](const Json& part) { notes.schedds = noted_schedds(part); });
  read_part(json, "accounts", [&](const Json& part) { notes.ledger = noted_ledger(part, false); });
  read_part(json, "ledger", [&](const Json& part) { notes.ledger = noted_ledger(part, true); });
  read_part(json, "knows_ids_at", [&](const Json& part) { part.get_to(notes.ids.known_at); });
  read_part(json, "earlier_ids", [&](const Json& part) { notes.ids.earlier = noted_ids(part); });
  return notes;
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace glidepath::cycle
