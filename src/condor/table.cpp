#include "condor/table.hpp"

#include "base/classad/untrusted.hpp"
#include "base/crypto.hpp"

namespace glidepath::condor {

Table::Table(std::vector<std::string> columns, std::vector<std::string> summary_columns)
    : Table(std::move(columns), std::move(summary_columns), crypto::base64url(crypto::random_bytes(6))) {}

Table::Table(std::vector<std::string> columns, std::vector<std::string> summary_columns,
             std::string_view mark)
    : columns_(std::move(columns)),
      summary_columns_(std::move(summary_columns)),
      cell_end_(fmt::format("|{}", mark)),
      row_end_(fmt::format("~{}", mark)) {}

std::string Table::format() const {
  auto text = fmt::format("SELECT NOTITLE NOHEADER FIELDPREFIX \"{}\" FIELDSUFFIX \"\" RECORDSUFFIX \"{}\"\n",
                          cell_end_, row_end_);
  // Parentheses keep a name from being read as a keyword, but make the tool parse it again for each row.
  static const AttributeNames keywords{"and",    "from",    "group", "join", "on",
                                       "select", "summary", "using", "where"};
  for (const auto& column : columns_) {
    text +=
        fmt::format(" {} PRINTF \"%V\" WIDTH 0\n", keywords.contains(column) ? '(' + column + ')' : column);
  }
  text += summary_columns_.empty() ? "SUMMARY NONE\n" : "SUMMARY\n";
  for (const auto& column : summary_columns_)
    text += fmt::format(" {} PRINTF \"{}%V\" WIDTH 0\n", column, cell_end_);
  return text;
}

Table Table::autoformatted(std::vector<std::string> columns) {
  Table table(std::move(columns));
  table.cell_end_ = fmt::format(" \"{}\" ", table.cell_end_);
  table.row_end_ = fmt::format(" \"{}\"", table.row_end_);
  return table;
}

std::vector<std::string> Table::autoformat() const {
  std::vector<std::string> arguments{"-af:V"};
  for (const auto& column : columns_) {
    arguments.push_back(column);
    arguments.emplace_back(trim(&column == &columns_.back() ? row_end_ : cell_end_));
  }
  return arguments;
}

void Table::split_cells(std::string_view text, std::vector<std::string_view>& cells) const {
  cells.clear();
  for (auto end = text.find(cell_end_); end != std::string_view::npos; end = text.find(cell_end_)) {
    cells.push_back(text.substr(0, end));
    text.remove_prefix(end + cell_end_.size());
  }
  cells.push_back(text);
}

Result<Ad> Table::parse(std::string_view output, const std::function<void(const Row&)>& on_row) const {
  std::vector<std::string_view> cells;
  for (auto end = output.find(row_end_); end != std::string_view::npos; end = output.find(row_end_)) {
    split_cells(output.substr(0, end), cells);
    if (cells.size() != columns_.size())
      return fail("a row has {} columns, not {}", cells.size(), columns_.size());
    cells.front() = trim(cells.front());
    for (auto& cell : cells) {
      if (cell.size() > longest_value) cell = unreadable_cell;
    }
    on_row(Row(cells));
    output.remove_prefix(end + row_end_.size());
  }

  if (summary_columns_.empty()) {
    if (!trim(output).empty()) return fail("the reply ends within a row");
    return {};
  }
  split_cells(output, cells);  // The first piece is the summary's heading.
  if (cells.size() != summary_columns_.size() + 1) return fail("the reply ends without its summary");
  Ad summary;
  for (std::size_t i = 0; i < summary_columns_.size(); ++i) {
    summary.set(summary_columns_[i], Value::from_literal(trim(cells[i + 1])));
  }
  return summary;
}

FewerColumns FewerColumns::without(const std::vector<std::string>& all, const AttributeNames& left_out,
                                   std::string_view filler) {
  FewerColumns fewer;
  for (const auto& column : all) fewer.add(column, !left_out.contains(column), std::string(filler));
  return fewer;
}

FewerColumns FewerColumns::only(const std::vector<std::string>& all, const AttributeNames& kept,
                                const Ad& known) {
  FewerColumns fewer;
  for (const auto& column : all) fewer.add(column, kept.contains(column), known[column].literal());
  return fewer;
}

void FewerColumns::add(const std::string& column, bool is_fetched, std::string filler) {
  if (is_fetched) {
    columns_.push_back(column);
    places_.push_back(fillers_.size());
  }
  fillers_.push_back(std::move(filler));
}

Row FewerColumns::widen(const Row& row) {
  cells_.assign(fillers_.begin(), fillers_.end());
  for (std::size_t column = 0; column < places_.size(); ++column)
    cells_[places_[column]] = row.cells()[column];
  return Row(cells_);
}

std::vector<Ad> parse_long(std::string_view output, std::size_t& unreadable) {
  std::vector<Ad> ads;
  for (auto line : split(output, "\n")) {
    line = trim(line);
    if (line.ends_with(',')) line.remove_suffix(1);
    if (line.empty() || line == "{" || line == "}") continue;
    if (auto ad = parse_untrusted_ad(line)) {
      ads.push_back(*std::move(ad));
    } else {
      ++unreadable;
    }
  }
  return ads;
}

}  // namespace glidepath::condor
