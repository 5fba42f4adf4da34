#include "report/monitor/exposition.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>
#include <iterator>
#include <ranges>

#include "base/text.hpp"

namespace glidepath::monitor {
namespace {

/// With U+FFFD for what is not UTF-8, as in the JSON.
std::string valid_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string valid;
  for (const auto* next = text.begin(); next != text.end();) {
    const auto point = utf::utf_traits<char>::decode(next, text.end());
    utf::utf_traits<char>::encode(utf::is_valid_codepoint(point) ? point : 0xfffd, std::back_inserter(valid));
  }
  return valid;
}

void write_sample(std::string& text, std::string_view name, const Labels& labels, auto value) {
  text.append("glidepath_").append(name);
  if (!labels.text().empty()) text.append("{").append(labels.text()).append("}");
  fmt::format_to(std::back_inserter(text), " {}\n", value);
}

}  // namespace

Labels Labels::with(std::string_view name, std::string_view value) const {
  Labels more = *this;
  more.text_.append(text_.empty() ? "" : ",").append(name).append("=\"");
  // The format can escape no control character but the newline, so the others are spelt out as in the log.
  const auto valid = valid_utf8(value);
  std::string_view separator;
  for (const auto line : std::views::split(valid, '\n')) {
    more.text_ += std::exchange(separator, "\\n");
    for (const char c : printable(std::string_view(line))) {
      if (c == '"' || c == '\\') more.text_ += '\\';
      more.text_ += c;
    }
  }
  more.text_ += '"';
  return more;
}

std::string* Exposition::begin_series(std::string_view name, std::string_view help, std::string_view type,
                                      const Labels& labels) {
  auto& [text, series] = metrics_[name];
  // Prometheus takes no series twice, and text that is not UTF-8 can make two names alike.
  if (!series.insert(labels.text()).second) return nullptr;
  if (text.empty())
    text = fmt::format("# HELP glidepath_{0} {1}\n# TYPE glidepath_{0} {2}\n", name, help, type);
  return &text;
}

void Exposition::add(std::string_view name, std::string_view help, const Labels& labels,
                     std::optional<double> value) {
  if (!value) return;
  if (auto* const text = begin_series(name, help, name.ends_with("_total") ? "counter" : "gauge", labels))
    write_sample(*text, name, labels, *value);
}

void Exposition::add_histogram(std::string_view name, std::string_view help, const Labels& labels,
                               const Histogram& histogram) {
  auto* const text = begin_series(name, help, "histogram", labels);
  if (text == nullptr) return;
  const auto bucket = fmt::format("{}_bucket", name);
  for (const auto& [bound, samples] : histogram.up_to)
    write_sample(*text, bucket, labels.with("le", std::to_string(bound)), samples);
  write_sample(*text, bucket, labels.with("le", "+Inf"), histogram.count);
  write_sample(*text, fmt::format("{}_sum", name), labels, histogram.sum);
  write_sample(*text, fmt::format("{}_count", name), labels, histogram.count);
}

std::string Exposition::text() const {
  std::string all;
  for (const auto& [name, metric] : metrics_) all += metric.text;
  return all;
}

}  // namespace glidepath::monitor
