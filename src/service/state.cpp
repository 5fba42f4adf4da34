#include "service/state.hpp"

#include <stdexcept>

#include "service/json.hpp"

namespace glidepath::service {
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
demand::Scope scope_from(const Json& json) { return {json.at("group"), json.at("entry")}; }

Json to_json(const std::string& group, const EntryId& id, const demand::EntryMemory& memory) {
  auto json = to_json(id);
  json["group"] = group;
  json["cycles_without_idle_jobs"] = memory.history.no_idle_jobs;
  json["cycles_without_slot_in_use"] = memory.history.no_slot_in_use;
  json["cycles_without_slots"] = memory.history.no_slots;
  json["last_max"] = or_null(memory.last_max);
  json["matching_shapes"] = memory.matching_shapes;
  json["shapes_in_error"] = memory.shapes_in_error;
  return json;
}

std::map<demand::ShapeId, bool> shapes_from(const Json::array_t& pairs) {
  std::map<demand::ShapeId, bool> shapes;
  for (const auto& pair : pairs) {
    if (!pair.at(0).is_number_unsigned()) throw std::range_error("the id of a job shape is out of range");
    shapes.emplace(pair.at(0).get<demand::ShapeId>(), pair.at(1).get<bool>());
  }
  return shapes;
}

demand::EntryMemory memory_from(const Json& json) {
  return {.history = {count_from(json.at("cycles_without_idle_jobs")),
                      count_from(json.at("cycles_without_slot_in_use")),
                      count_from(json.at("cycles_without_slots"))},
          .last_max = optional_count_from(json.at("last_max")),
          .matching_shapes = count_from(json.at("matching_shapes")),
          .shapes_in_error = shapes_from(list(json, "shapes_in_error"))};
}

State state_from(const Json& json) {
  State state;
  for (const auto& each : list(json, "entries"))
    state.groups[each.at("group")].entries[entry_from(each)] = memory_from(each);
  std::map<std::string, safety::Roster::Member> schedds;
  for (const auto& each : list(json, "schedds")) {
    schedds[each.at("name")].missing_for =
        Seconds{std::min<Count>(count_from(each.at("missing_seconds")), 1 << 30)};
  }
  state.roster = safety::Roster(std::move(schedds));
  for (const auto& each : list(json, "removing")) state.removing.insert(entry_from(each));
  for (const auto& each : list(json, "ignored"))
    state.ignored_until[each.at("source")] = count_from(each.at("until"));
  for (const auto& each : list(json, "downtimes")) {
    state.orders.downtimes.push_back(
        {scope_from(each), count_from(each.at("start")), optional_count_from(each.at("end"))});
  }
  for (const auto& each : list(json, "drains")) {
    state.orders.drains.push_back({.scope = scope_from(each),
                                   .level = each.at("all").get<bool>() ? Removal::all : Removal::idle,
                                   .end = optional_count_from(each.at("end"))});
  }
  return state;
}

}  // namespace

void State::expire_orders(UnixTime now) {
  std::erase_if(ignored_until, [&](const auto& each) { return each.second < now; });
  const auto is_over = [&](const auto& order) { return order.end && *order.end < now; };
  std::erase_if(orders.downtimes, is_over);
  std::erase_if(orders.drains, is_over);
}

std::string encode(const State& state) {
  Json json{{"format", State::format}};
  for (const auto* key : {"entries", "schedds", "removing", "ignored", "downtimes", "drains"})
    json[key] = Json::array();
  for (const auto& [name, group] : state.groups) {
    for (const auto& [id, memory] : group.entries) json["entries"].push_back(to_json(name, id, memory));
  }
  for (const auto& [name, member] : state.roster.discovered()) {
    json["schedds"].push_back({{"name", name}, {"missing_seconds", member.missing_for / Seconds{1}}});
  }
  for (const auto& id : state.removing) json["removing"].push_back(to_json(id));
  for (const auto& [source, until] : state.ignored_until)
    json["ignored"].push_back({{"source", source}, {"until", until}});
  for (const auto& [scope, start, end] : state.orders.downtimes) {
    json["downtimes"].push_back(
        {{"group", scope.group}, {"entry", scope.entry}, {"start", start}, {"end", or_null(end)}});
  }
  for (const auto& drain : state.orders.drains) {
    json["drains"].push_back({{"group", drain.scope.group},
                              {"entry", drain.scope.entry},
                              {"all", drain.level == Removal::all},
                              {"end", or_null(drain.end)}});
  }
  return dump(json) + '\n';
}

Result<State> decode_state(std::string_view text) {
  try {
    // Copying a JSON value recurses, so depth is bounded while parsing.
    const auto json = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
      if (depth > 16) throw std::range_error("it is nested too deeply");
      return true;
    });
    const auto format = count_from(json.at("format"));
    if (format > State::format) {
      return fail("it has format {}, from a newer version of Glidepath; this one reads format {}", format,
                  State::format);
    }
    if (format < 1) return fail("it is damaged: there is no format {}", format);
    return state_from(json);
  } catch (const std::exception& error) {
    return fail("it is damaged: {}", std::string_view(error.what()).substr(0, 200));
  }
}

}  // namespace glidepath::service
