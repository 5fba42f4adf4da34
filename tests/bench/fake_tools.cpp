// Fakes of condor_q, condor_status and condor_advertise, for pools too large for real daemons to hold.
//
// They print from tables that lie beside the program: a line of names, then a line of literals for each
// ad, parted by tabs. They evaluate nothing, and know each of the service's queries by a telling word.

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>

#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {

using Words = std::vector<std::string_view>;

void cut(std::string_view text, char separator, Words& pieces) {
  pieces.clear();
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  if (!text.empty()) pieces.push_back(text);
}

Words cut(std::string_view text, char separator) {
  Words pieces;
  cut(text, separator, pieces);
  return pieces;
}

std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
  text.remove_prefix(text.find(before) + before.size());
  return text.substr(0, text.find(after));
}

std::string content_of(const std::filesystem::path& file) {
  return (std::ostringstream{} << std::ifstream(file).rdbuf()).str();
}

class Tool {
 public:
  explicit Tool(Words arguments) : arguments_(std::move(arguments)) {}

  void run() {
    if (has("condor_advertise")) return advertise();
    read_layout();
    if (has("condor_q")) return queue();
    if (has("-direct")) return print(std::string(between(after("-direct"), "<", ">")) + ".ad");

    const auto constraint = after("-constraint");
    if (has("-long:new")) {
      std::cout << "[MyType = \"Collector\"]\n";
      if (constraint.contains("glidefactoryglobal")) std::cout << content_of(folder_ / "offers");
      return;
    }
    print("collector");
    if (constraint.contains("\"Machine\"")) print("slots");
    if (constraint.contains("\"Scheduler\"")) print("schedds");
    if (constraint.contains("glidefactoryclient")) print("dealings");
    if (constraint.contains("\"glideclient\"")) print("UPDATE_MASTER_AD");
    if (constraint.contains("GlideFrontendName")) print("UPDATE_AD_GENERIC");
  }

 private:
  [[nodiscard]] bool has(std::string_view word) const { return std::ranges::contains(arguments_, word); }
  [[nodiscard]] std::string_view after(std::string_view word) const {
    return *(std::ranges::find(arguments_, word) + 1);
  }

  void read_layout() {
    if (has("-af:V")) {
      for (auto each = std::ranges::find(arguments_, "-af:V") + 1; each != arguments_.end(); each += 2) {
        columns_.push_back(*each);
      }
      cell_end_ = ' ' + std::string(arguments_.end()[-3]) + ' ';
      row_end_ = ' ' + std::string(arguments_.back()) + '\n';
    } else if (has("-pr")) {
      cell_end_ = between(input_, "FIELDPREFIX \"", "\"");
      row_end_ = between(input_, "RECORDSUFFIX \"", "\"");
      for (const auto line : cut(input_, '\n')) {
        if (line.starts_with("SUMMARY")) break;
        if (line.starts_with(' ')) columns_.push_back(between(line, " ", " "));
      }
    }
  }

  void print(const std::string& table) const {
    std::ifstream file(folder_ / table);
    std::string heading;
    std::getline(file, heading);
    const auto names = cut(heading, '\t');
    std::vector<std::size_t> places;
    for (const auto column : columns_)
      places.push_back(static_cast<std::size_t>(std::ranges::find(names, column) - names.begin()));

    Words cells;
    std::string row;
    for (std::string line; std::getline(file, line); std::cout << row) {
      cut(line, '\t', cells);
      cells.emplace_back("undefined");
      row.clear();
      for (const auto& place : places)
        row.append(cells.at(place)).append(&place == &places.back() ? row_end_ : cell_end_);
    }
  }

  /// Each schedd has a table for each set of jobs that the service asks for, and a count of those.
  void queue() const {
    const auto schedd = std::string(between(content_of("/dev/fd/3"), "<", ">"));
    const auto constraint = after("-constraint");
    const auto now = std::stol(content_of(folder_ / "now"));
    if (has("-group-by")) {
      for (const long wait : {3600, 600, 0}) {
        const auto bound = "EnteredCurrentStatus < " + std::to_string(std::min(now - wait + 1, now));
        if (constraint.contains(bound) || has("EnteredCurrentStatus"))
          print(schedd + ".groups." + std::to_string(wait));
      }
      return;
    }
    const auto* const of_some = has("-totals") ? ".idle" : ".running";
    const auto table = schedd + (constraint.contains("EnteredCurrentStatus") ? of_some : ".all");
    const auto jobs = content_of(folder_ / (table + ".count"));
    if (has("-totals")) {
      std::cout << "[Jobs = " << jobs << "; SchedulerJobs = 0; AllusersJobs = 1; ServerTime = " << now
                << "; AllusersIdle = " << content_of(folder_ / (schedd + ".all.count")) << "]\n";
      return;
    }
    print(table);
    for (const auto& cell : Words{jobs, "0", "1", "undefined", "1"}) std::cout << cell_end_ << cell;
  }

  /// Keeps, as a table under the command's name, the attributes that the service reads back.
  void advertise() const {
    const auto command = arguments_.end()[-2];
    if (command.starts_with("INVALIDATE")) {
      std::filesystem::remove(folder_ /
                              (command.contains("MASTER") ? "UPDATE_MASTER_AD" : "UPDATE_AD_GENERIC"));
      return;
    }
    const Words names{"MyType",     "GlideinMyType", "Name",       "GlidepathPublication", "GlidepathSentAs",
                      "ClientName", "FrontendName",  "ReqGlidein", "ReqMaxGlideins"};
    const auto aside = folder_ / (std::string(command) + ".new");
    std::ofstream table(aside);
    for (const auto name : names)
      table << (name == "GlidepathSentAs" ? "AuthenticatedIdentity" : name) << '\t';
    table << "LastHeardFrom\n";
    std::vector<std::string> cells(names.size(), "undefined");
    for (std::string line; std::getline(std::cin, line);) {
      const auto name = std::ranges::find(names, std::string_view(line).substr(0, line.find(' ')));
      if (name != names.end())
        cells[static_cast<std::size_t>(name - names.begin())] = line.substr(name->size() + 3);
      if (!line.empty()) continue;
      for (auto& cell : cells) table << std::exchange(cell, "undefined") << '\t';
      table << std::time(nullptr) << '\n';
    }
    table.close();
    std::filesystem::rename(aside, folder_ / command);
  }

  Words arguments_;
  std::filesystem::path folder_ = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  std::string input_ = has("-pr") ? content_of("/dev/stdin") : "";
  Words columns_;
  std::string cell_end_, row_end_;
};

}  // namespace

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  Tool(Words(argv, argv + argc)).run();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
