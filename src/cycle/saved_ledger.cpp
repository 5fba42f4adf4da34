#include "cycle/saved_ledger.hpp"

#include <stdexcept>

#include "base/json.hpp"

namespace glidepath::cycle {
namespace {

template <class T, class Of>
concept Is = std::same_as<std::remove_const_t<T>, Of>;

// The keys of each object, for writing and for reading.

void each_key(Is<FactoryCount> auto& count, auto key) {
  key("idle", count.idle);
  key("running", count.running);
  key("held", count.held);
  key("heard_at", count.heard_at);
}

void each_key(Is<LedgerLine> auto& line, auto key) {
  key("tier", line.tier);
  key("price", line.price);
  key("cores", line.cores);
  key("queueing", line.queueing);
  key("life", line.life);
  key("life_holds_for", line.life_holds_for);
  key("count", line.count);
  key("is_counted", line.is_counted);
  key("count_age", line.count_age);
  key("quiet", line.quiet);
  key("asked", line.asked);
  key("standing", line.standing);
  key("since_count", line.since_count);
  key("before_count", line.before_count);
  key("unanswered", line.unanswered);
  key("acts_for", line.acts_for);
  key("reserved", line.reserved);
  key("doubt", line.doubt);
  key("charged", line.charged);
}

void each_key(Is<SpentFigure> auto& figure, auto key) {
  key("spent", figure.spent);
  key("as_of", figure.as_of);
}

void each_key(Is<Account::Bucket> auto& bucket, auto key) {
  key("time", bucket.time);
  key("amount", bucket.amount);
}

void each_key(Is<Sharing> auto& sharing, auto key) {
  key("origin", sharing.origin);
  key("statement", sharing.statement);
  key("has_asked", sharing.has_asked);
  key("unwatched", sharing.unwatched);
  key("unheard_at", sharing.unheard_at);
  key("is_sole", sharing.is_sole);
  key("asked_at", sharing.asked_at);
  key("not_at", sharing.not_at);
  key("leads", sharing.leads);
  key("contested_at", sharing.contested_at);
}

void each_key(Is<LedgerStamp> auto& stamp, auto key) {
  key("writer", stamp.writer);
  key("serial", stamp.serial);
}

void each_key(Is<Account> auto& account, auto key) {
  key("entries", account.entries);
  key("since", account.since);
  key("lost_at", account.lost_at);
  key("stated", account.stated);
  key("buckets", account.buckets);
  key("sharing", account.sharing);
}

void each_key(Is<CollectorClock> auto& clock, auto key) {
  key("heard", clock.heard);
  key("time", clock.time);
}

template <class Pair>
  requires Is<typename Pair::second_type, LedgerLine>
void each_key(Pair& line, auto key) {
  key("group", line.first.first);
  key("factory", line.first.second.collector);
  key("entry", line.first.second.name);
  each_key(line.second, key);
}

template <class Pair>
  requires Is<typename Pair::first_type, std::string>
void each_key(Pair& named, auto key) {
  key("name", named.first);
  each_key(named.second, key);
}

void each_key(Is<Ledger> auto& ledger, auto key) {
  key("serial", ledger.serial);
  key("time", ledger.time);
  key("counted", ledger.counted);
  key("lines", ledger.lines);
  key("accounts", ledger.accounts);
  key("clocks", ledger.clocks);
  key("unchecked", ledger.unchecked);
  key("heard", ledger.heard);
}

/// Only a ledger under `ha` has these.
template <class T>
constexpr bool may_be_absent =
    std::same_as<T, std::optional<Sharing>> || std::same_as<T, std::vector<LedgerStamp>>;

/// No ad can give a figure that `parse_shallow` refuses, but a product of several can.
constexpr double largest_figure = 1e18;

template <class T>
Json written(const T& value) {
  if constexpr (std::same_as<T, double>) {
    return std::min(value, largest_figure);
  } else if constexpr (std::integral<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (requires { value.has_value(); }) {
    return value ? written(*value) : Json();
  } else if constexpr (std::ranges::range<T>) {
    auto items = Json::array();
    for (const auto& item : value) items.push_back(written(item));
    return items;
  } else {
    auto object = Json::object();
    each_key(value, [&]<class Member>(const char* key, const Member& member) {
      if (auto json = written(member); !may_be_absent<Member> || !json.empty()) object[key] = std::move(json);
    });
    return object;
  }
}

template <class T>
void read_into(T& value, const Json& json) {
  if constexpr (std::same_as<T, bool> || std::same_as<T, std::string>) {
    json.get_to(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    const bool fits = std::integral<T> ? json.is_number_unsigned() && json.get<double>() <= 1e15
                                       : json.is_number() && json.get<double>() >= 0;
    if (!fits) throw std::range_error("a number is out of range");
    json.get_to(value);
  } else if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) read_into(value.emplace(), json);
  } else if constexpr (std::ranges::range<T>) {
    for (const auto& each : json.get_ref<const Json::array_t&>()) {
      auto item = [] {
        if constexpr (requires { typename T::mapped_type; })
          return std::pair<typename T::key_type, typename T::mapped_type>();
        else
          return typename T::value_type();
      }();
      read_into(item, each);
      value.insert(value.end(), std::move(item));
    }
  } else {
    each_key(value, [&]<class Member>(const char* key, Member& member) {
      if (!may_be_absent<Member> || json.contains(key)) read_into(member, json.at(key));
    });
  }
}

}  // namespace

std::string encode(const Ledger& ledger) {
  Json json{{"format", Ledger::format}};
  json.update(written(ledger));
  return dump(json) + '\n';
}

Result<Ledger> decode_ledger(std::string_view text) try {
  const auto json = parse_shallow(text);
  Count format = 0;
  read_into(format, json.at("format"));
  if (format > Ledger::format) {
    return fail("it has format {}, from a newer version of Glidepath; this one reads format {}", format,
                Ledger::format);
  }
  if (format < 1) return fail("it is damaged: there is no format {}", format);
  Ledger ledger;
  read_into(ledger, json);
  for (const auto& [collector, clock] : ledger.clocks) {
    if (clock.time > 1e15)
      return fail("it is damaged: the clock of {} is out of range", printable(collector));
  }
  return ledger;
} catch (const std::exception& error) {
  return fail("it is damaged: {}", std::string_view(error.what()).substr(0, 200));
}

}  // namespace glidepath::cycle
