// Lets a simulated grid in another process drive the planner and the gate. docs/internals/contributing.md has
// the protocol.

#include <fmt/ranges.h>

#include <cstdio>
#include <iostream>
#include <stdexcept>

#include "planner/frontend.hpp"

namespace glidepath::testing {
namespace {

/// The words of one line after its first, which may be read in any order.
class Line {
 public:
  explicit Line(std::string_view text) : words_(split(text, " \t\r")) {}

  [[nodiscard]] bool is(std::string_view keyword, std::size_t fields) const {
    if (words_.front() != keyword) return false;
    if (words_.size() != fields + 1)
      throw std::invalid_argument(fmt::format("`{}` takes {} fields", keyword, fields));
    return true;
  }

  [[nodiscard]] bool is_blank() const { return words_.empty(); }
  [[nodiscard]] std::string_view word(std::size_t field) const { return words_.at(field + 1); }

  Count operator[](std::size_t field) const {
    const auto number = parse_integer(word(field));
    if (!number || *number < -9'999'999'999 || *number > 9'999'999'999)
      throw std::invalid_argument(fmt::format("'{}' is not a whole number of up to ten digits", word(field)));
    return *number;
  }

  [[nodiscard]] GridSize size_at(std::size_t field) const {
    return {(*this)[field], (*this)[field + 1], (*this)[field + 2]};
  }

 private:
  std::vector<std::string_view> words_;
};

void require(bool condition, const char* otherwise) {
  if (!condition) throw std::invalid_argument(otherwise);
}

class Server {
 public:
  explicit Server(std::string policy) : policy_(std::move(policy)) {
    GridFrontend({}, policy_);  // Refuses an unknown policy before any input.
  }

  void read(const Line& line) {
    if (line.is("pilot", 13)) {
      const auto entry = static_cast<std::size_t>(line[1]);
      require(entry < view_.entries.size(), "no such entry");
      view_.pilots.push_back({line[0], entry, line.size_at(2), line.size_at(5), line[8], line[9], line[10], 0,
                              line[11], line[12]});
    } else if (line.is("factory", 3)) {
      require(view_.factory.size() < view_.entries.size(), "more `factory` lines than entries");
      view_.factory.push_back({.entry = view_.factory.size(), .idle = line[0], .running = line[1]});
    } else if (line.is("jobs", 6)) {
      // The service reads neither the longest wait nor the jobs that came and went, so they are dropped.
      require(kinds_counted_ < view_.jobs.size(), "more `jobs` lines than kinds");
      auto& jobs = view_.jobs[kinds_counted_++];
      std::tie(jobs.idle, jobs.idle_10m, jobs.running) = std::tuple(line[0], line[1], line[3]);
    } else if (line.is("plan", 2)) {
      plan(line[0], line[1] != 0);
    } else if (line.is("entry", 6)) {
      require(!frontend_ && view_.jobs.empty(), "entries come first");
      view_.entries.push_back({line.size_at(0), line[3], line[4], line[5]});
    } else if (line.is("kind", 5)) {
      require(!frontend_, "kinds come before the first `plan`");
      require(line.word(4).size() == view_.entries.size(), "MATCHES needs a 0 or 1 for each entry");
      view_.jobs.push_back({line.size_at(0), line[3], std::string(line.word(4))});
    } else {
      throw std::invalid_argument("unknown keyword");
    }
  }

 private:
  void plan(Count minute, bool may_remove) {
    require(std::exchange(kinds_counted_, 0) == view_.jobs.size(),
            "a cycle needs a `jobs` line for each kind");
    if (!frontend_) frontend_.emplace(view_, policy_);
    view_.minute = minute;
    view_.may_remove = may_remove;
    const auto decisions = frontend_->cycle(view_);
    std::vector<Count> answer;
    for (const auto& entry : decisions.groups.front().entries)
      answer.insert(answer.end(),
                    {entry.idle, entry.max, std::to_underlying(entry.removal_sent()), entry.margin});
    fmt::println("{}", fmt::join(answer, " "));
    std::fflush(stdout);
    view_.pilots.clear();
    view_.factory.clear();
  }

  std::string policy_;
  GridView view_;
  std::size_t kinds_counted_ = 0;
  std::optional<GridFrontend> frontend_;
};

}  // namespace
}  // namespace glidepath::testing

int main(int argc, char** argv) {
  using namespace glidepath::testing;
  std::ios::sync_with_stdio(false);
  std::string text;
  try {
    require(argc == 2, "usage: run-planner classic|packing");
    Server server(argv[1]);
    while (std::getline(std::cin, text)) {
      if (const Line line(text); !line.is_blank()) server.read(line);
    }
  } catch (const std::exception& error) {
    std::cerr << "run-planner: " << error.what() << (text.empty() ? "" : ", in: ") << text << '\n';
    return 2;
  }
}
