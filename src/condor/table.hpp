#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "model/row.hpp"

namespace glidepath::condor {

/// A print format for condor_q and condor_status, and the parser of what they print with it.
///
/// The tools evaluate each column but do not escape a line break, so a job's owner could forge rows
/// in any fixed layout. The separators therefore hold a mark that is drawn anew for each query.
class Table {
 public:
  explicit Table(std::vector<std::string> columns, std::vector<std::string> summary_columns = {});
  Table(std::vector<std::string> columns, std::vector<std::string> summary_columns, std::string_view mark);

  /// For `-pr`.
  [[nodiscard]] std::string format() const;

  /// A table for `-af`, where the marks are columns, and its arguments.
  static Table autoformatted(std::vector<std::string> columns);
  [[nodiscard]] std::vector<std::string> autoformat() const;

  /// Passes on each row, and returns the summary. Fails on anything that does not fit the layout.
  /// A value that is too long becomes `unreadable_cell`.
  Result<Ad> parse(std::string_view output, const std::function<void(const Row&)>& on_row) const;

 private:
  void split_cells(std::string_view text, std::vector<std::string_view>& cells) const;

  std::vector<std::string> columns_;
  std::vector<std::string> summary_columns_;
  std::string cell_end_;
  std::string row_end_;
};

/// Lets a query leave out some columns, and its reader see rows that have them all.
class FewerColumns {
 public:
  static FewerColumns without(const std::vector<std::string>& all, const AttributeNames& left_out,
                              std::string_view filler);

  /// The others are undefined, unless the query's constraint has made them `known`.
  static FewerColumns only(const std::vector<std::string>& all, const AttributeNames& kept, const Ad& known);

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }

  /// Valid until the next call.
  Row widen(const Row& row);

 private:
  void add(const std::string& column, bool is_fetched, std::string filler);

  std::vector<std::string> columns_;
  std::vector<std::size_t> places_;
  std::vector<std::string> fillers_;
  std::vector<std::string_view> cells_;
};

/// Parses `-long:new` output, which has one ad on each line. Counts the lines that are not ads.
std::vector<Ad> parse_long(std::string_view output, std::size_t& unreadable);

}  // namespace glidepath::condor
