#include "config/reader.hpp"

#include <fmt/ranges.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

#include "base/text.hpp"

namespace glidepath::config {
namespace {

constexpr std::int64_t largest_number = 1'000'000'000;

// Aliases let a small file stand for a huge one, so these count each use of an alias afresh.
constexpr std::size_t most_items = 5'000;  // In one list or mapping.
constexpr std::size_t most_values = 100'000;
constexpr std::size_t most_text = std::size_t{8} << 20U;

std::shared_ptr<const YAML::Node> share(const YAML::Node& node) { return std::make_shared<YAML::Node>(node); }

/// Names a likely cause of a syntax error, where the parser's message would not.
std::string likely_cause(std::string_view text) {
  if (text.starts_with("```")) return "; delete the ``` lines that came with it";
  if (text.contains("\n\t")) return "; indent with spaces, not tabs";
  if (text.contains("\xc2\xa0"))
    return "; the file holds a no-break space, which YAML does not take for a blank";
  if (text.contains('\r') && !text.contains('\n')) return "; end lines with LF or CRLF, not CR";
  return {};
}

/// The line at which a second document with any content starts. YAML::Load would drop it silently.
std::optional<int> second_document(const std::string& text) {
  struct FirstContent : YAML::EventHandler {
    using Mark = const YAML::Mark&;
    using Text = const std::string&;
    std::optional<int> line;
    void note(Mark mark) { line = line.value_or(mark.line + 1); }
    void OnScalar(Mark mark, Text, YAML::anchor_t, Text) override { note(mark); }
    void OnSequenceStart(Mark mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override { note(mark); }
    void OnMapStart(Mark mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override { note(mark); }
    void OnAlias(Mark mark, YAML::anchor_t) override { note(mark); }
    void OnDocumentStart(Mark) override {}
    void OnDocumentEnd() override {}
    void OnNull(Mark, YAML::anchor_t) override {}
    void OnSequenceEnd() override {}
    void OnMapEnd() override {}
  };
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  FirstContent first;
  FirstContent later;
  parser.HandleNextDocument(first);
  // Bounded, because on a stray comma the parser yields empty documents for ever.
  for (int tries = 0; tries < 8 && parser.HandleNextDocument(later);) ++tries;
  return later.line;
}

struct Excess {
  int line;
  std::string what;
};

/// The first limit that the document passes. One that contains itself passes them too.
std::optional<Excess> find_excess(const YAML::Node& root) {
  std::size_t values = 0;
  std::size_t text = 0;
  for (std::vector<YAML::Node> left{root}; !left.empty();) {
    const auto node = left.back();
    left.pop_back();
    const auto line = std::max(node.Mark().line, 0) + 1;
    if (node.size() > most_items)
      return Excess{line, fmt::format("{} items are here, and the limit is {}", node.size(), most_items)};
    values += node.size();
    text += node.Scalar().size();
    if (values > most_values || text > most_text) {
      return Excess{line, fmt::format("with its aliases written out, the file passes the limit of {} values "
                                      "or {} MiB of text",
                                      most_values, most_text >> 20U)};
    }
    for (const auto& item : node) {
      if (node.IsMap()) text += item.first.Scalar().size();
      left.push_back(node.IsMap() ? item.second : YAML::Node(item));
    }
  }
  return std::nullopt;
}

}  // namespace

Document::Document(Path file, const std::string& text, bool checks_files)
    : file_(std::move(file)), text_(text), checks_files_(checks_files) {
  try {
    const auto root = YAML::Load(text);
    if (!root.IsMap()) {
      report(true, 1, "expected keys such as name, pool, factories and groups" + likely_cause(text));
    } else if (const auto line = second_document(text)) {
      report(true, *line, "text after the end of the first YAML document");
    } else if (const auto excess = find_excess(root)) {
      report(true, excess->line, excess->what);
    } else {
      root_ = share(root);
    }
  } catch (const YAML::DeepRecursion& error) {
    report(true, std::max(error.mark.line, 0) + 1,
           fmt::format("lists or mappings are nested {} deep", error.depth()));
  } catch (const YAML::Exception& error) {
    report(true, std::max(error.mark.line, 0) + 1, "not valid YAML: " + error.msg + likely_cause(text));
  }
}

void Document::report(bool fatal, int line, std::string_view message) {
  problems_.push_back({fatal, line, printable(fmt::format("{}:{}: {}", file_.string(), line, message))});
}

std::vector<Problem> Document::problems() const {
  auto sorted = problems_;
  std::ranges::stable_sort(sorted, {}, &Problem::line);
  return sorted;
}

void Field::error(std::string_view message) const {
  document_->report(true, line_, fmt::format("{}: {}", key_, message));
}

void Field::warn(std::string_view message) const {
  document_->report(false, line_, fmt::format("{}: {}", key_, message));
}

bool Field::checks_files() const { return document_->checks_files_; }
bool Field::is_scalar() const { return node_ && node_->IsScalar(); }
bool Field::is_section() const { return node_ && node_->IsMap(); }
bool Field::is_plain() const { return is_scalar() && node_->Tag() == "?"; }

// YAML drops the `!x` of `!x && y` and the `!` of `! x`, and the rest might still parse. The second
// form leaves the same tag as quotes do, so only the text can tell them apart.
bool Field::has_tag() const {
  if (node_->Tag() != "!") return !is_plain() && !node_->Tag().starts_with("tag:yaml.org");
  const auto text = text_in(document_->text_).value_or(document_->text_);  // As the parser counts.
  const auto start = static_cast<std::size_t>(node_->Mark().pos);
  return start < text.size() && text.substr(start).starts_with("! ");
}

Field Field::required() const {
  if (node_ || excused_) return *this;
  error("is required");
  Field reported = *this;
  reported.excused_ = true;
  return reported;
}

bool Field::read(std::string& text) const {
  if (!node_) return false;
  if (!node_->IsScalar()) {
    error(node_->IsNull() ? "has no value" : "expected a single value, not a list or a mapping");
    return false;
  }
  if (has_tag()) {
    error("YAML reads a leading '!' as a tag: put the value in quotes");
    return false;
  }
  text = node_->Scalar();
  return true;
}

bool Field::read(bool& flag) const {
  std::string text;
  if (!read(text)) return false;
  if (YAML::convert<bool>::decode(*node_, flag)) return true;
  error(fmt::format("'{}' is not true or false; did you mean '{}'?", text,
                    nearest(text, std::vector<std::string>{"true", "false"})));
  return false;
}

bool Field::read(std::int64_t& count) const {
  std::string text;
  if (!read(text)) return false;
  const auto value = parse_integer(text);
  if (!value || *value < 0 || *value > largest_number) {
    error(fmt::format("'{}' is not a whole number from 0 to {}", text, largest_number));
    return false;
  }
  count = *value;
  return true;
}

bool Field::read(double& number) const {
  std::string text;
  if (!read(text)) return false;
  double value = -1;
  const auto* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || !(value >= 0 && value <= 1e6)) {
    error(fmt::format("'{}' is not a number from 0 to 1000000, such as 1.5", text));
    return false;
  }
  number = value;
  return true;
}

bool Field::read(Seconds& duration) const {
  std::string text;
  if (!read(text)) return false;
  const auto value = parse_duration(text);
  if (!value) error(value.error());
  duration = value.value_or(duration);
  return value.has_value();
}

bool Field::read(Path& path) const {
  std::string text;
  if (!read(text)) return false;
  if (text.empty() || !is_plain_text(text)) {
    error("is not a usable path");
    return false;
  }
  path = (std::filesystem::absolute(document_->file_).parent_path() / text).lexically_normal();
  return true;
}

bool Field::read_name(std::string& name, std::string_view punctuation) const {
  std::string text;
  if (!read(text)) return false;
  if (!is_name(text, punctuation)) {
    error(fmt::format("'{}' may use only letters, digits and any of {}", text, punctuation));
    return false;
  }
  name = text;
  return true;
}

std::optional<std::size_t> Field::find_word(const std::vector<std::string>& words) const {
  std::string text;
  if (!read(text)) return std::nullopt;
  const auto found = std::ranges::find(words, lower(text));
  if (found != words.end()) return found - words.begin();
  error(fmt::format("unknown value '{}'; did you mean '{}'? (valid: {})", text, nearest(text, words),
                    fmt::join(words, ", ")));
  return std::nullopt;
}

std::string Field::key_of(std::string_view child) const {
  return key_.empty() ? std::string(child) : fmt::format("{}.{}", key_, child);
}

std::vector<Field> Field::items() const {
  if (!node_ || node_->IsNull()) return {};
  if (!node_->IsSequence()) return {*this};
  std::vector<Field> fields;
  for (const auto& item : *node_) {
    fields.push_back(
        {document_, share(item), fmt::format("{}[{}]", key_, fields.size()), item.Mark().line + 1});
  }
  return fields;
}

std::vector<std::pair<std::string, Field>> Field::named_items() const {
  if (!node_ || node_->IsNull()) return {};
  if (!node_->IsMap()) {
    error("expected a mapping of keys to values");
    return {};
  }
  std::vector<std::pair<std::string, Field>> fields;
  std::map<std::string, int> lines;
  std::vector<Field> merged;
  for (const auto& item : *node_) {
    const auto& name = item.first.Scalar();
    const bool merges = name == "<<";
    Field field(document_, share(item.second), key_of(name), item.first.Mark().line + 1);
    if (const auto [earlier, is_new] = lines.try_emplace(name, field.line_); !is_new) {
      field.error(fmt::format("is already set on line {}{}", earlier->second,
                              merges ? "; to merge several mappings, write <<: [*a, *b]" : ""));
    } else if (merges) {
      merged = field.items();
    } else {
      fields.emplace_back(name, std::move(field));
    }
  }
  // As YAML defines `<<`: a mapping's own keys win, and then those of the earlier alias.
  for (auto& source : merged) {
    if (source.is_section()) source.key_ = key_;
    for (auto& [name, field] : source.named_items()) {
      if (lines.try_emplace(name, field.line_).second) fields.emplace_back(name, std::move(field));
    }
  }
  return fields;
}

Section Field::section() const { return Section(*this); }

Field Section::operator[](const std::string& key) {
  known_.push_back(key);
  for (const auto& [name, field] : written_) {
    if (name == key) return field;
  }
  Field absent(self_.document_, nullptr, self_.key_of(key), self_.line_);
  absent.excused_ = self_.excused_ || (self_ && !self_.is_section() && !self_.node_->IsNull());
  return absent;
}

void Section::refuse(const std::string& key, std::string_view message) {
  const auto found = std::ranges::find(written_, key, [](const auto& each) { return each.first; });
  if (found == written_.end()) return;
  found->second.error(message);
  written_.erase(found);
}

Section::~Section() {
  for (const auto& [name, field] : written_) {
    if (known_.empty() || std::ranges::contains(known_, name)) continue;
    field.error(fmt::format("unknown key; did you mean '{}'?", nearest(name, known_)));
  }
}

}  // namespace glidepath::config
