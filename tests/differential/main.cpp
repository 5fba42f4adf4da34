// Translates Python and evaluates the result, for tests/system/test_translation.py to compare with Python's
// own.
//
// Reads lines of `job AD`, `entry AD`, `truthy PYTHON` and `true PYTHON`. Answers each expression with
// one line: `refused REASON`, or a letter for each pair of ads (y, n or e) and then the translation.

#include <iostream>

#include "classad/expression.hpp"
#include "import/python/translate.hpp"

int main() try {
  using namespace glidepath;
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
    const auto translation = python::translate(rest, accept, attr_dict);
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
    std::cout << ' ' << *translation << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
