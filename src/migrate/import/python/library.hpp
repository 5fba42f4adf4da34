#pragma once

#include <span>

#include "migrate/import/python/object.hpp"

/// Python's operators, functions and methods. Each adds its guards to the route, or throws Untranslatable.
namespace glidepath::python {

using Arguments = std::span<const Object>;

// operators.cpp
Term truth(Route& route, const Object& object);
Term equal(Route& route, const Object& a, const Object& b);
Term compare(Route& route, const Object& a, std::string_view operation, const Object& b);
Object operate(Route& route, const Object& a, std::string_view operation, const Object& b);

/// Whether `test` holds for some item, trying them in order and no further than needed.
Term some(Route& route, Arguments items, const std::function<Term(Route&, const Object&)>& test);

// strings.cpp
Object string_method(Route& route, const Term& self, const std::string& method, Arguments arguments);
Term slice(Route& route, const Term& self, const Term& from, const Term& to);

// patterns.cpp: regular expressions, which also stand in for the loops that ClassAd lacks.
Term quoted(const Term& string);
Term matches(const Term& pattern, const Term& string);
Term replaced(const Term& pattern, const Term& string, std::string_view replacement);

/// The PCRE form of a call to `function`, such as re.match, with this pattern and these flags.
Term pattern_of(Route& route, std::string_view function, const Object& pattern, Arguments flags);

// collections.cpp
Object split_string(const Term& string, const std::optional<std::string>& separator);

/// The ClassAd list of an object of the form `pieces`.
Term pieces_of(const Object& pieces);

/// Applies `strip`, `lower` or the like to every piece.
Object mapped(Object pieces, const std::string& method);

/// Leaves out the pieces that are empty, or with `blank_too` that are empty once stripped.
Object without_empty(Object pieces, bool blank_too);

/// A pattern that matches what is `in` the container and then `end`.
Term member_pattern(Route& route, const Object& container, std::string_view end = R"(\z)");

Term contains(Route& route, const Object& container, const Object& item);

/// Whether some item of `a` is in `b`, or with `inside` false, is not.
Term has_item(Route& route, const Object& a, bool inside, const Object& b);
Term length(Route& route, const Object& object);

/// `container[key]`, or with a fallback `container.get(key, fallback)`.
Object lookup(Route& route, const Object& container, const Object& key, const Object* fallback = nullptr);

// calls.cpp
Object call_function(Route& route, const std::string& function, Arguments arguments);
Object call_method(Route& route, const Object& self, const std::string& method, Arguments arguments);

}  // namespace glidepath::python
