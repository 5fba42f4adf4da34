#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// Writes Python pickles of protocol 3, as far as the 3.11 request format needs them.
namespace glidepath::pickle {

/// The opcodes that leave one object on the reader's stack.
struct Object {
  std::string code;
};

Object none();
Object zero();
Object text(std::string_view utf8);
Object bytes(std::string_view data);
Object pair(const Object& first, const Object& second);
Object list(const std::vector<Object>& items);
Object set(const std::vector<Object>& items);

struct Class {
  std::string_view module;
  std::string_view name;
};

/// `of(value)`, which is how a member of an enumeration is found.
Object member(const Class& of, std::string_view value);

/// An instance with these attributes. The reader runs no constructor, and so checks nothing.
Object instance(const Class& of, std::initializer_list<std::pair<std::string_view, Object>> attributes);

/// The whole pickle. Its first byte is never valid UTF-8, by which a Factory tells it from text.
std::string dump(const Object& object);

}  // namespace glidepath::pickle
