// ClassAd cannot loop, and its string lists trim blanks and drop empty items, as Python's do not. So a
// split string stays a string, with a separator around every piece, and regular expressions do the loops.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "migrate/import/python/library.hpp"

namespace glidepath::python {
namespace {

using Form = Object::Form;

/// ASCII's unit separator stands in for any separator that is long, a blank, or special in a pattern.
constexpr std::string_view stand_in = "\037";
constexpr std::string_view plain_separators = ",;:@/_=";

Term pattern_with(std::string_view shape, const std::string& separator) {
  std::string pattern(shape);
  std::ranges::replace(pattern, ',', separator.front());
  return text(pattern);
}

/// The attribute's value, which is undefined if the ad lacks it.
Term attribute(Route& route, const Object& ad, const Object& key) {
  const auto term = term_of(key);
  if (!term.constant) throw Untranslatable("an attribute's name must be a constant");
  const auto name = term.string().value_or("");
  if (!is_name(name, "_")) return literal({});
  constexpr std::array reserved{"error", "false", "is", "isnt", "parent", "true", "undefined"};
  const bool needs_quotes =
      ad.word.ends_with('.') && (name.front() <= '9' || std::ranges::contains(reserved, lower(name)));
  return route.known(variable(ad.word + (needs_quotes ? fmt::format("'{}'", name) : name),
                              kind::none | kind::number | kind::string));
}

std::vector<Object> keys_of(const Object& dictionary) {
  std::vector<Object> keys;
  for (std::size_t i = 0; i < dictionary.items.size(); i += 2) keys.push_back(dictionary.items[i]);
  return keys;
}

Term in_sequence(Route& route, Arguments items, const Object& item) {
  const auto wanted = as_term(item);
  std::vector<Term> words;
  for (const auto& each : items) {
    if (each.is(Form::scalar) && each.term.string()) words.push_back(each.term);
  }
  if (wanted && words.size() == items.size() && words.size() > 1)
    return call("identicalMember", kind::boolean, {*wanted, list(words)});
  return some(route, items, [&](Route& here, const Object& each) { return equal(here, item, each); });
}

Term is_in(Route& route, const Object& container, const Object& item) {
  switch (container.form) {
    case Form::ad: return !is(kind::none, attribute(route, container, item));
    case Form::dictionary: return in_sequence(route, keys_of(container), item);
    case Form::sequence: return in_sequence(route, container.items, item);
    case Form::overlap:
      return contains(route, container.items[0], item) && contains(route, container.items[1], item);
    case Form::pieces: {
      const auto wanted = route.known(term_of(item));
      const bool is_word = !wanted.string().value_or("").empty();
      return call("identicalMember", kind::boolean,
                  {wanted, is_word && container.plain_split ? *container.plain_split : pieces_of(container)});
    }
    default: {
      const auto whole = route.string(term_of(container));
      return matches(quoted(route.string(term_of(item))), whole);
    }
  }
}

/// How many different `items` pass the test.
Term count_distinct(Route& route, Arguments items, const std::function<Term(const Object&)>& test) {
  auto count = integer(0);
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto counts = test(items[i]) && !in_sequence(route, items.first(i), items[i]);
    count = arithmetic(choice(counts, integer(1), integer(0)), "+", count);
  }
  return count;
}

Term overlap_size(Route& route, const Object& a, const Object& b) {
  if (a.is(Form::sequence))
    return count_distinct(route, a.items, [&](const Object& each) { return contains(route, b, each); });
  if (b.is(Form::sequence)) return overlap_size(route, b, a);
  const auto outsider = concatenation({pattern_with("(?s),(?=[^,]*(,.*))(?!", a.word),
                                       member_pattern(route, b, R"(\g1\z)"), pattern_with(")[^,]*", a.word)});
  return length(
      route, {.form = Form::pieces, .term = replaced(outsider, a.term, ""), .word = a.word, .is_set = true});
}

Object in_dictionary(Route& route, Arguments items, const Object& key, const Object* fallback) {
  // Of two equal keys Python keeps the last.
  for (; !items.empty(); items = items.first(items.size() - 2)) {
    const auto found = equal(route, key, items[items.size() - 2]);
    if (found.is(false)) continue;
    if (items.size() > 200 && !found.is(true)) throw Untranslatable("the dictionary is too large");
    return route.branch(
        found, [&](Route&) { return items.back(); },
        [&](Route& rest) { return in_dictionary(rest, items.first(items.size() - 2), key, fallback); });
  }
  if (fallback == nullptr) route.require(flag(false));
  return fallback != nullptr ? *fallback : Object{};
}

Object at_index(Route& route, const Object& container, const Object& key) {
  const auto index = term_of(key).integer();
  if (!index || std::abs(*index) > 1'000'000 || container.is_set)
    throw Untranslatable("only a list or a string can be indexed, and only by a constant");
  const auto self = container.is(Form::scalar) ? scalar(route.string(container.term)) : container;
  const auto size = length(route, self);
  if (!self.never_empty || (*index != 0 && *index != -1))
    route.insist(comparison(size, ">", integer(*index < 0 ? -*index - 1 : *index)));
  if (self.is(Form::scalar))
    return scalar(call("substr", kind::string, {self.term, integer(*index), integer(1)}));
  const auto place = *index < 0 ? arithmetic(size, "-", integer(-*index)) : integer(*index);
  if (self.is(Form::pieces)) return scalar(element(pieces_of(self), place));
  if (!self.is(Form::sequence)) throw Untranslatable("no translation for indexing this");
  const bool is_there = place.integer() >= 0 && place.integer() < std::ssize(self.items);
  return is_there ? self.items[static_cast<std::size_t>(*place.integer())] : Object{};
}

}  // namespace

Object split_string(const Term& string, const std::optional<std::string>& separator) {
  Object result{.form = Form::pieces, .word = std::string(stand_in), .never_empty = separator.has_value()};
  if (!separator) {
    result.term = replaced(text(R"(\s+)"), concatenation({text(" "), string, text(" ")}), stand_in);
    result.plain_split = call("split", kind::list, {string, text(" \t\r\n")});
  } else if (separator->size() == 1 && plain_separators.contains(*separator)) {
    result.word = *separator;
    result.term = concatenation({text(*separator), string, text(*separator)});
    result.plain_split = call("split", kind::list, {string, text(*separator)});
  } else {
    result.term =
        concatenation({text(stand_in), replaced(quoted(text(*separator)), string, stand_in), text(stand_in)});
  }
  const auto whole = result.term.string();
  if (!whole) return result;
  Object written{.form = Form::sequence, .word = "list"};
  for (const auto piece : *whole | std::views::split(result.word) | std::views::drop(1))
    written.items.push_back(scalar(text(std::string_view(piece))));
  written.items.pop_back();
  return written;
}

// HTCondor's split() drops an empty piece only at either end, which is where we have added one.
Term pieces_of(const Object& pieces) {
  if (pieces.plain_split && !pieces.never_empty) return *pieces.plain_split;
  return call("split", kind::list, {pieces.term, text(pieces.word)});
}

Object mapped(Object pieces, const std::string& method) {
  pieces.plain_split.reset();
  if (method == "lower" || method == "upper") {
    pieces.term = call(method == "lower" ? "toLower" : "toUpper", kind::string, {pieces.term});
  } else {
    const auto shape =
        fmt::format("{},{}", method == "lstrip" ? "" : R"(\s*)", method == "rstrip" ? "" : R"(\s*)");
    pieces.term = replaced(pattern_with(shape, pieces.word), pieces.term, pieces.word);
  }
  return pieces;
}

Object without_empty(Object pieces, bool blank_too) {
  pieces.term =
      replaced(pattern_with(blank_too ? R"(,(?:\s*,)+)" : ",,+", pieces.word), pieces.term, pieces.word);
  pieces.plain_split.reset();
  pieces.never_empty = false;
  return pieces;
}

Term member_pattern(Route& route, const Object& container, std::string_view end) {
  return term_of(route.across(container, [&](Route& here, const Object& each) {
    if (each.is(Form::pieces)) {
      const auto alternatives = replaced(text(each.word), quoted(each.term), fmt::format("{}|", end));
      return scalar(concatenation({text("(?:(?!)"), alternatives, text("(?!))")}));
    }
    if (each.is(Form::scalar)) {
      // A substring: each character may be skipped, but only before the first or after the last.
      const auto steps = replaced(text("(?s)."), here.string(each.term), R"((?:\Q\0\E|\A|\z))");
      return scalar(concatenation({steps, text(end)}));
    }
    if (!each.is(Form::sequence) && !each.is(Form::dictionary))
      throw Untranslatable("no translation for `in` here");
    std::vector<Term> parts;
    for (const auto& item : each.is(Form::sequence) ? each.items : keys_of(each)) {
      const auto word = term_of(item);
      parts.push_back(text(parts.empty() ? "" : "|"));
      parts.push_back(choice(is(kind::string, word), quoted(narrowed(word, kind::string)), text("(?!)")));
    }
    if (parts.empty()) return scalar(text("(?!)"));
    return scalar(concatenation({text("(?:"), concatenation(parts), text(")"), text(end)}));
  }));
}

Term contains(Route& route, const Object& container, const Object& item) {
  const auto wanted = route.settled(item);
  return term_of(route.across(
      container, [&](Route& here, const Object& each) { return scalar(is_in(here, each, wanted)); }));
}

Term has_item(Route& route, const Object& a, bool inside, const Object& b) {
  if (!a.is_collection() || !b.is_collection() || a.is(Form::overlap))
    throw Untranslatable("only lists, sets and split strings can be compared as sets");
  if (a.is(Form::sequence)) {
    return some(route, a.items, [&](Route& here, const Object& each) {
      return inside ? contains(here, b, each) : !contains(here, b, each);
    });
  }
  if (inside && b.is(Form::sequence)) return has_item(route, b, true, a);
  const auto pattern =
      concatenation({text(inside ? "^" : "^(?!"), member_pattern(route, b), text(inside ? "" : ")")});
  return call("regexpMember", kind::boolean, {pattern, pieces_of(a)});
}

Term length(Route& route, const Object& object) {
  return term_of(route.across(object, [](Route& here, Object each) {
    if (each.is(Form::overlap)) return scalar(overlap_size(here, each.items[0], each.items[1]));
    if (each.is(Form::sequence)) {
      return scalar(each.is_set ? count_distinct(here, each.items, [](const Object&) { return flag(true); })
                                : integer(std::ssize(each.items)));
    }
    if (!each.is(Form::pieces)) return scalar(call("size", kind::integer, {here.string(term_of(each))}));
    if (each.is_set) {
      each.term = replaced(pattern_with(R"(,([^,]*)(?=(?:,[^,]*)*?,\1,))", each.word), each.term, "");
      each.plain_split.reset();
    }
    return scalar(call("size", kind::integer, {pieces_of(each)}));
  }));
}

Object lookup(Route& route, const Object& container, const Object& key, const Object* fallback) {
  return route.across(container, [&](Route& here, const Object& each) {
    if (each.is(Form::dictionary)) return in_dictionary(here, each.items, key, fallback);
    if (!each.is(Form::ad)) return at_index(here, each, key);
    const auto value = attribute(here, each, key);
    if (fallback == nullptr) return scalar(here.present(value));
    if (fallback->is(Form::scalar) && fallback->term.kinds == kind::none) return scalar(value);
    return here.branch(
        is(kind::none, value), [&](Route&) { return *fallback; },
        [&](Route&) { return scalar(narrowed(value, ~kind::none)); });
  });
}

}  // namespace glidepath::python
