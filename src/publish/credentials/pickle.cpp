#include "publish/credentials/pickle.hpp"

#include <fmt/format.h>

namespace glidepath::pickle {
namespace {

/// Named as in Python's `pickle` module.
namespace op {
constexpr auto proto_3 = "\x80\x03";
constexpr char stop = '.';
constexpr char mark = '(';
constexpr char none = 'N';
constexpr char binint1 = 'K';
constexpr char binunicode = 'X';
constexpr char binbytes = 'B';
constexpr char empty_tuple = ')';
constexpr char tuple1 = '\x85';
constexpr char tuple2 = '\x86';
constexpr char empty_list = ']';
constexpr char appends = 'e';
constexpr char empty_dict = '}';
constexpr char setitems = 'u';
constexpr char global = 'c';
constexpr char reduce = 'R';
constexpr char newobj = '\x81';
constexpr char build = 'b';
}  // namespace op

Object counted(char opcode, std::string_view data) {
  std::string code{opcode};
  for (unsigned shift = 0; shift < 32; shift += 8) code += static_cast<char>(data.size() >> shift & 0xffU);
  return {code.append(data)};
}

std::string find(const Class& type) { return fmt::format("{}{}\n{}\n", op::global, type.module, type.name); }

Object call(const Class& type, const Object& argument) {
  return {find(type) + argument.code + op::tuple1 + op::reduce};
}

}  // namespace

Object none() { return {{op::none}}; }
Object zero() { return {{op::binint1, '\0'}}; }
Object text(std::string_view utf8) { return counted(op::binunicode, utf8); }
Object bytes(std::string_view data) { return counted(op::binbytes, data); }
Object pair(const Object& first, const Object& second) { return {first.code + second.code + op::tuple2}; }

Object list(const std::vector<Object>& items) {
  std::string code{op::empty_list, op::mark};
  for (const auto& item : items) code += item.code;
  return {code + op::appends};
}

Object set(const std::vector<Object>& items) { return call({"builtins", "set"}, list(items)); }
Object member(const Class& of, std::string_view value) { return call(of, text(value)); }

Object instance(const Class& of, std::initializer_list<std::pair<std::string_view, Object>> attributes) {
  auto code = find(of) + std::string{op::empty_tuple, op::newobj, op::empty_dict, op::mark};
  for (const auto& [name, value] : attributes) code += text(name).code + value.code;
  return {code + op::setitems + op::build};
}

std::string dump(const Object& object) { return op::proto_3 + object.code + op::stop; }

}  // namespace glidepath::pickle
