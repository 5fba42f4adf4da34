// Translates Python and evaluates the result, for the system tests to compare with Python's own.
//
// Reads lines of `job AD`, `entry AD`, `truthy PYTHON` and `true PYTHON`. Answers each expression with
// one line: `refused REASON`, or a letter for each pair of ads (y, n or e) and then the translation.
//
// With --plain it takes the plain form, and after that prints each of its stated differences behind a tab.

#include <fmt/ranges.h>

#include <iostream>

#include "base/classad/expression.hpp"
#include "migrate/import/python/plain.hpp"

int main(int argc, char** argv) try {
  using namespace glidepath;
  const bool is_plain = argc > 1 && argv[1] == std::string_view("--plain");
  const python::AttrDict attr_dict{{"SITES", std::string("a,B")}, {"LIMIT", std::int64_t{4}}};
  std::vector<Operand> jobs;
  std::vector<Operand> entries;
  Matcher matcher;
  for (std::string word, rest; std::getline(std::cin >> word, rest);) {
    if (word == "job" || word == "entry") {
      (word == "job" ? jobs : entries).emplace_back(parse_ad(rest).value());
      continue;
    }
    const auto accept = word == "true" ? python::Accept::only_true : python::Accept::anything_truthy;
    auto translation = python::translate(rest, accept, attr_dict);
    const auto plain = is_plain ? python::plain_form(rest, accept, attr_dict) : std::nullopt;
    if (plain) translation = plain->text;
    if (!translation) {
      std::cout << "refused " << translation.error() << '\n';
      continue;
    }
    const auto match = Expression::parse(*translation);
    if (!match) throw std::logic_error(fmt::format("{} gave {}: {}", rest, *translation, match.error()));
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const auto verdict = matcher.test(*match, jobs[i], entries.at(i));
      std::cout << (verdict == Verdict::error ? 'e' : "ny"[verdict == Verdict::yes ? 1 : 0]);
    }
    std::cout << ' ' << *translation;
    if (plain) std::cout << fmt::format("\t{}", fmt::join(plain->differences, "\t"));
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
