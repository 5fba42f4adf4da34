#include "cycle/saved_state.hpp"

#include <fmt/ranges.h>

#include <stdexcept>

#include "base/json.hpp"

namespace glidepath::cycle {
namespace {

Count count_from(const Json& json) {
  if (!json.is_number_unsigned() || json.get<std::uint64_t>() > std::uint64_t{1} << 40U) {
    throw std::range_error("a count or a time is out of range");
  }
  return json.get<Count>();
}

std::optional<Count> optional_count_from(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(count_from(json));
}

const Json::array_t& list(const Json& parent, const char* key) {
  return parent.at(key).get_ref<const Json::array_t&>();
}

Json to_json(const EntryId& id) { return {{"factory", id.collector}, {"entry", id.name}}; }
EntryId entry_from(const Json& json) { return {json.at("factory"), json.at("entry")}; }

Json to_json(const GroupEntry& where) {
  auto json = to_json(where.second);
  json["group"] = where.first;
  return json;
}
GroupEntry group_entry_from(const Json& json) { return {json.at("group"), entry_from(json)}; }

// An earlier format lacks every key that is read with a default from here on.

Json to_json(const Scope& scope) {
  return {{"group", scope.group}, {"entry", scope.entry}, {"site", scope.site}};
}
Scope scope_from(const Json& json) { return {json.at("group"), json.at("entry"), json.value("site", "")}; }

Json to_json(const SlotTotals& slots) { return {slots.total, slots.idle}; }

SlotTotals slots_from(const Json& parent, const char* key) {
  if (!parent.contains(key)) return {};
  return {count_from(parent[key].at(0)), count_from(parent[key].at(1))};
}

template <class Learned>
Learned learned_from(const Json& parent, const AdTable& ads) {
  Learned learned;
  from_numbers(parent.value("learned", NamedNumbers{}), ads, learned);
  return learned;
}

Json to_json(const std::string& group, const EntryId& id, const EntryMemory& memory, AdTable& ads) {
  auto json = to_json(GroupEntry{group, id});
  json["cycles_without_idle_jobs"] = memory.history.no_idle_jobs;
  json["cycles_without_slot_in_use"] = memory.history.no_slot_in_use;
  json["cycles_without_slots"] = memory.history.no_slots;
  json["last_max"] = or_null(memory.last_max);
  json["matching_shapes"] = memory.matching_shapes;
  json["shapes_in_error"] = memory.shapes_in_error;
  json["last_slots"] = to_json(memory.last_slots);
  if (const auto learned = to_numbers(memory.learned, ads); !learned.empty()) json["learned"] = learned;
  return json;
}

std::map<ShapeId, bool> shapes_from(const Json::array_t& pairs) {
  std::map<ShapeId, bool> shapes;
  for (const auto& pair : pairs) {
    if (!pair.at(0).is_number_unsigned()) throw std::range_error("the id of a job shape is out of range");
    shapes.emplace(pair.at(0).get<ShapeId>(), pair.at(1).get<bool>());
  }
  return shapes;
}

EntryMemory memory_from(const Json& json, const AdTable& ads) {
  return {.history = {count_from(json.at("cycles_without_idle_jobs")),
                      count_from(json.at("cycles_without_slot_in_use")),
                      count_from(json.at("cycles_without_slots"))},
          .last_max = optional_count_from(json.at("last_max")),
          .last_slots = slots_from(json, "last_slots"),
          .matching_shapes = count_from(json.at("matching_shapes")),
          .shapes_in_error = shapes_from(list(json, "shapes_in_error")),
          .learned = learned_from<LearnedOfEntry>(json, ads)};
}

Json to_json(const KnownId& id) {
  return {{"id", id.id},
          {"security_class", id.security_class},
          {"token_in_3_10_format", id.token_in_3_10_format},
          {"type", id.type},
          {"name", id.name},
          {"id_in_3_10", id.id_in_3_10},
          {"queued", id.queued},
          {"seconds_since_asked", id.since_asked.count()},
          {"seconds_without_queue", id.without_queue.count()}};
}

/// The first publish tells its `use` anew.
KnownId known_id_from(const Json& json) {
  KnownId id{{json.at("id"), json.at("security_class"), json.at("token_in_3_10_format"), json.at("type"),
              json.at("name"), json.at("id_in_3_10")}};
  id.queued = count_from(json.at("queued"));
  id.since_asked = Seconds{count_from(json.at("seconds_since_asked"))};
  id.without_queue = Seconds{count_from(json.at("seconds_without_queue"))};
  return id;
}

/// Format 1 gave a turn under the removal budget to an entry, which meant to each group there.
void read_format_1(const Json& json, State& state) {
  for (const auto& each : list(json, "removing")) {
    const auto entry = entry_from(each);
    for (const auto& [group, memory] : state.groups) {
      if (memory.entries.contains(entry)) state.removing.try_emplace({group, entry});
    }
  }
}

void read_format_2(const Json& json, const AdTable& ads, State& state) {
  for (const auto& each : list(json, "removing"))
    state.removing[group_entry_from(each)] = optional_count_from(each.value("covers", Json()));
  for (const auto& each : list(json, "groups")) {
    auto& group = state.groups[each.at("name")];
    group.last_slots = {slots_from(each, "last_slots"), slots_from(each, "last_frontend_slots"),
                        slots_from(each, "last_pool_slots")};
    group.learned = learned_from<LearnedOfGroup>(each, ads);
    group.attributes_seen = each.value("attributes_seen", AttributeNames());
  }
  state.optional_schedds = safety::OptionalSchedds(json.at("set_aside").get<std::set<std::string>>());
  state.history_counted_at = optional_count_from(json.at("history_counted_at"));
}

void read_format_3(const Json& json, State& state) {
  json.at("offered").get_to(state.offered);
  for (const auto& each : list(json, "pilot_ids"))
    std::ranges::transform(list(each, "ids"), std::back_inserter(state.pilot_ids[group_entry_from(each)]),
                           known_id_from);
  for (const auto& each : list(json, "uncounted_credentials"))
    state.uncounted_credentials.insert({each.at("factory"), {each.at("kind"), each.at("name")}});
}

/// Before format 3 no id was noted, and any entry may have pilots.
void expect_unnoted_ids(State& state) {
  for (const auto& [name, group] : state.groups) {
    for (const auto& each : group.entries) state.pilot_ids.try_emplace({name, each.first});
  }
}

/// Before format 3 an order gave only a name, which stood for the schedd and for the Factory collector.
void read_ignored(const Json& json, Count format, State& state) {
  for (const auto kind : {SourceId::Kind::schedd, SourceId::Kind::factory}) {
    const SourceId source{kind, json.at("source")};
    if (format < 3 || json.at("kind").get<std::string>() == source.kind_name())
      state.ignored_until[source] = count_from(json.at("until"));
  }
}

void read_downtimes(const Json& json, State& state) {
  for (const auto& each : list(json, "downtimes")) {
    state.orders.downtimes.push_back(
        {.scope = scope_from(each),
         .start = count_from(each.at("start")),
         .end = optional_count_from(each.at("end")),
         .reason = each.value("reason", ""),
         .id = {each.value("origin", ""), count_from(each.value("number", Json(0U)))}});
  }
  if (!json.contains("downtimes_seen")) return;
  for (const auto& each : list(json, "downtimes_seen"))
    state.downtimes_seen[each.at("origin")] = count_from(each.at("number"));
}

void write_downtimes(const State& state, Json& json) {
  for (const auto& each : state.orders.downtimes) {
    auto& item = json["downtimes"].emplace_back(to_json(each.scope));
    item.update({{"start", each.start}, {"end", or_null(each.end)}, {"reason", each.reason}});
    if (!each.id.origin.empty()) item.update({{"origin", each.id.origin}, {"number", each.id.number}});
  }
  for (const auto& [origin, number] : state.downtimes_seen)
    json["downtimes_seen"].push_back({{"origin", origin}, {"number", number}});
}

void read_spending(const Json& json, State& state) {
  state.ledger_serial = optional_count_from(json.value("ledger_serial", Json()));
  if (!json.contains("stated_spent")) return;
  for (const auto& each : list(json, "stated_spent")) {
    const double spent = each.at("spent");
    if (spent < 0) throw std::range_error("an amount is out of range");
    state.stated_spent[each.at("tier")] = {spent, count_from(each.at("as_of"))};
  }
}

void write_spending(const State& state, Json& json) {
  if (state.ledger_serial) json["ledger_serial"] = *state.ledger_serial;
  for (const auto& [tier, figure] : state.stated_spent)
    json["stated_spent"].push_back({{"tier", tier}, {"spent", figure.spent}, {"as_of", figure.as_of}});
}

State state_from(const Json& json, Count format) {
  State state;
  const auto ads = format >= 4 ? AdTable({json.at("ad_attributes"), json.at("ads")}) : AdTable();
  for (const auto& each : list(json, "entries"))
    state.groups[each.at("group")].entries[entry_from(each)] = memory_from(each, ads);
  std::map<std::string, safety::KnownSchedds::Member> schedds;
  for (const auto& each : list(json, "schedds")) {
    schedds[each.at("name")].missing_for =
        Seconds{std::min<Count>(count_from(each.at("missing_seconds")), 1 << 30)};
  }
  state.known_schedds = safety::KnownSchedds(std::move(schedds));
  format == 1 ? read_format_1(json, state) : read_format_2(json, ads, state);
  format >= 3 ? read_format_3(json, state) : expect_unnoted_ids(state);
  for (const auto& each : list(json, "ignored")) read_ignored(each, format, state);
  read_downtimes(json, state);
  for (const auto& each : list(json, "drains")) {
    state.orders.drains.push_back({.scope = scope_from(each),
                                   .level = each.at("all").get<bool>() ? Removal::all : Removal::idle,
                                   .end = optional_count_from(each.at("end"))});
  }
  read_spending(json, state);
  return state;
}

}  // namespace

void State::note_offered(const std::string& collector, const FactoryAds& ads) {
  if (ads.entries.empty()) return;  // A collector that has just restarted has none yet.
  auto& sites = offered[collector];
  sites.clear();
  for (const auto& entry : ads.entries) sites[entry->id.name] = site_of(*entry);
}

void State::set_downtimes(SharedDowntimes shared) {
  orders.downtimes = std::move(shared.downtimes);
  downtimes_seen = std::move(shared.seen);
  origin_of_downtimes = std::move(shared.own_origin);
}

void State::expire_orders(UnixTime now) {
  expire_leave_to_remove(now);
  std::erase_if(orders.downtimes, [&](const Downtime& each) { return each.end.value_or(now) < now; });
}

void State::expire_leave_to_remove(UnixTime now) {
  std::erase_if(ignored_until, [&](const auto& each) { return each.second < now; });
  std::erase_if(orders.drains, [&](const Drain& each) { return each.end.value_or(now) < now; });
}

std::string encode(const State& state) {
  Json json{{"format", State::format},
            {"history_counted_at", or_null(state.history_counted_at)},
            {"set_aside", state.optional_schedds.set_aside()}};
  for (const auto* key :
       {"groups", "schedds", "removing", "ignored", "downtimes", "drains", "uncounted_credentials"})
    json[key] = Json::array();
  // As one tree, tens of thousands of these would take ten times the memory.
  std::string entries;
  AdTable ads;
  std::string pilot_ids;
  const auto append = [](std::string& list, const Json& item) {
    list.append(list.empty() ? "" : ",").append(dump(item));
  };
  for (const auto& [name, group] : state.groups) {
    json["groups"].push_back({{"name", name},
                              {"last_slots", to_json(group.last_slots.group)},
                              {"last_frontend_slots", to_json(group.last_slots.frontend)},
                              {"last_pool_slots", to_json(group.last_slots.global)},
                              {"learned", to_numbers(group.learned, ads)}});
    if (!group.attributes_seen.empty()) json["groups"].back()["attributes_seen"] = group.attributes_seen;
    for (const auto& [id, memory] : group.entries) append(entries, to_json(name, id, memory, ads));
  }
  for (const auto& [where, ids] : state.pilot_ids) {
    auto item = to_json(where);
    auto& listed = item["ids"] = Json::array();
    for (const auto& id : ids) listed.push_back(to_json(id));
    append(pilot_ids, item);
  }
  for (const auto& [collector, credential] : state.uncounted_credentials)
    json["uncounted_credentials"].push_back(
        {{"factory", collector}, {"kind", credential.kind}, {"name", credential.name}});
  for (const auto& [name, member] : state.known_schedds.discovered()) {
    json["schedds"].push_back({{"name", name}, {"missing_seconds", member.missing_for / Seconds{1}}});
  }
  for (const auto& [where, covers] : state.removing) {
    auto& turn = json["removing"].emplace_back(to_json(where));
    if (covers) turn["covers"] = *covers;
  }
  for (const auto& [source, until] : state.ignored_until)
    json["ignored"].push_back({{"kind", source.kind_name()}, {"source", source.name}, {"until", until}});
  write_downtimes(state, json);
  for (const auto& each : state.orders.drains) {
    json["drains"]
        .emplace_back(to_json(each.scope))
        .update({{"all", each.level == Removal::all}, {"end", or_null(each.end)}});
  }
  json["offered"] = state.offered;
  write_spending(state, json);
  const auto stored = std::move(ads).stored();
  json["ad_attributes"] = stored.attributes;
  auto others = dump(json);
  others.pop_back();  // The closing brace.
  return fmt::format("{},\"entries\":[{}],\"pilot_ids\":[{}],\"ads\":{}}}\n", others, entries, pilot_ids,
                     stored.ads);
}

Result<State> decode_state(std::string_view text) {
  try {
    const auto json = parse_shallow(text);
    const auto format = count_from(json.at("format"));
    if (format > State::format) {
      return fail("it has format {}, from a newer version of Glidepath; this one reads format {}", format,
                  State::format);
    }
    if (format < 1) return fail("it is damaged: there is no format {}", format);
    return state_from(json, format);
  } catch (const std::exception& error) {
    return fail("it is damaged: {}", std::string_view(error.what()).substr(0, 200));
  }
}

}  // namespace glidepath::cycle
