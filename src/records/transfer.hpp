#pragma once

#include <memory>
#include <ranges>
#include <stdexcept>
#include <type_traits>

#include "base/classad/expression.hpp"
#include "model/ad_table.hpp"
#include "records/formats.hpp"

/// Copies values between our types and those that flatc makes from a schema.
///
/// A format lists each table's fields once, in an overload of `fields(io, ours, stored)` that calls
/// `io(our_field, stored_field)`. A Writer then copies rightwards, and a Reader leftwards.
namespace glidepath::records {

template <class T>
concept Nullable = requires(T value) { *value, bool(value); } && !std::ranges::range<T>;

template <class T>
concept Sequence = std::ranges::range<T> && !std::convertible_to<T, std::string_view>;

template <class T>
concept Table = requires { typename T::TableType; };

struct Writer {
  AdTable& ads;

  void operator()(const RawAdPtr& ours, std::uint32_t& stored) const { stored = ads.number_of(ours); }

  template <class Ours, class Stored>
  void operator()(const Ours& ours, Stored& stored) const {
    if constexpr (Nullable<Ours>) {
      if (ours) (*this)(*ours, stored);
    } else if constexpr (requires { stored.emplace(); }) {
      (*this)(ours, stored.emplace());
    } else if constexpr (Nullable<Stored>) {
      stored = std::make_unique<typename Stored::element_type>();
      fields(*this, ours, *stored);
    } else if constexpr (Table<Stored>) {
      fields(*this, ours, stored);
    } else if constexpr (Sequence<Stored>) {
      stored.reserve(std::ranges::distance(ours));
      for (const auto& each : ours) element(each, stored.emplace_back());
    } else {
      stored = plain<Stored>(ours);
    }
  }

 private:
  /// An element is always written, even one that is empty.
  template <class Ours, class Stored>
  void element(const Ours& ours, Stored& stored) const {
    if constexpr (Nullable<Stored>) {
      stored = std::make_unique<typename Stored::element_type>();
      fields(*this, ours, *stored);
    } else {
      (*this)(ours, stored);
    }
  }

  template <class Stored, class Ours>
  static Stored plain(const Ours& ours) {
    if constexpr (std::same_as<Ours, Expression>)
      return ours.text();
    else if constexpr (std::same_as<Ours, Value>)
      return ours.literal();
    else if constexpr (std::same_as<Ours, Instant>)
      return std::chrono::nanoseconds(ours.time_since_epoch()).count();
    else if constexpr (std::same_as<Ours, Seconds>)
      return ours.count();
    else
      return static_cast<Stored>(ours);
  }
};

/// Throws if a value is one that we could not have written.
struct Reader {
  const AdTable& ads;

  void operator()(RawAdPtr& ours, std::uint32_t& stored) const { ours = ads.at(stored); }

  template <class Ours, class Stored>
  void operator()(Ours& ours, Stored& stored) const {
    if constexpr (Nullable<Stored>) {
      if (stored)
        (*this)(ours, *stored);
      else
        when_absent(ours);
    } else if constexpr (std::same_as<Ours, std::optional<Expression>>) {
      (*this)(ours.emplace(Expression::constant(true)), stored);
    } else if constexpr (requires { ours.has_value(); }) {
      (*this)(ours.emplace(), stored);
    } else if constexpr (Nullable<Ours>) {
      const auto made = std::make_shared<std::remove_const_t<typename Ours::element_type>>();
      (*this)(*made, stored);
      ours = made;
    } else if constexpr (Table<Stored>) {
      fields(*this, ours, stored);
    } else if constexpr (Sequence<Stored>) {
      for (auto& each : stored) add(ours, each);
    } else {
      plain(ours, stored);
    }
  }

 private:
  template <class Ours, class Stored>
  void add(Ours& ours, Stored& stored) const {
    auto element = [] {
      if constexpr (requires { typename Ours::mapped_type; })
        return std::pair<typename Ours::key_type, typename Ours::mapped_type>();
      else
        return typename Ours::value_type();
    }();
    if constexpr (Nullable<Stored>)
      fields(*this, element, *stored);
    else
      (*this)(element, stored);
    ours.insert(ours.end(), std::move(element));
  }

  template <class Ours, class Stored>
  static bool is_in_range(Stored stored) {
    if constexpr (std::is_enum_v<Stored>)
      return stored <= Stored::MAX;
    else
      return stored < all_values<Ours>.size();
  }

  template <class Ours, class Stored>
  static void plain(Ours& ours, Stored& stored) {
    if constexpr (std::same_as<Ours, Expression>) {
      const auto parsed = Expression::parse(stored);
      if (!parsed) throw std::range_error(parsed.error());
      ours = *parsed;
    } else if constexpr (std::same_as<Ours, Value>) {
      ours = Value::from_literal(stored);
    } else if constexpr (std::same_as<Ours, Instant>) {
      ours = Instant(std::chrono::nanoseconds{within(stored, most_nanoseconds)});
    } else if constexpr (std::same_as<Ours, Seconds>) {
      ours = Seconds{within(stored, most_seconds)};
    } else if constexpr (std::is_enum_v<Ours>) {
      if (!is_in_range<Ours>(stored)) throw std::range_error("an enumeration is out of range");
      ours = static_cast<Ours>(stored);
    } else {
      ours = std::move(stored);
    }
  }
};

}  // namespace glidepath::records
