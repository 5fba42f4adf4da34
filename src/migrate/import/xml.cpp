#include "migrate/import/xml.hpp"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "base/text.hpp"

namespace glidepath::importer {
namespace {

// libxml2's characters are UTF-8, whatever the file's encoding.
const char* chars(const xmlChar* text) { return reinterpret_cast<const char*>(text); }

int count_lines(std::string_view text) { return static_cast<int>(std::ranges::count(text, '\n')); }

/// XML ends a line at a lone CR too, but libxml2 does not count it. UTF-16, which has NULs, is left alone.
std::string without_lone_carriage_returns(std::string text) {
  if (text.contains('\0')) return text;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

/// Where the attribute's name stands in the text of a start tag.
std::size_t find_attribute(std::string_view tag, std::string_view name) {
  for (std::size_t from = 0, equals = tag.find('='); equals != std::string_view::npos;
       equals = tag.find('=', from)) {
    const auto before = split(tag.substr(from, equals - from), " \t\r\n");
    if (!before.empty() && before.back() == name)
      return static_cast<std::size_t>(before.back().begin() - tag.begin());
    const auto quote = tag.find_first_of("\"'", equals);
    from = quote == std::string_view::npos ? quote : tag.find(tag[quote], quote + 1);
    if (from++ == std::string_view::npos) break;
  }
  return 0;
}

/// Builds the tree from libxml2's events, since its own tree does not know the line of an attribute.
class Reader {
 public:
  Reader() : parser_(xmlNewParserCtxt(), xmlFreeParserCtxt) {
    if (!parser_) throw std::bad_alloc();
    parser_->_private = this;
    auto& on = *parser_->sax;
    on.startElementNs = [](void* parser, const xmlChar* name, const xmlChar*, const xmlChar*, int,
                           const xmlChar**, int count, int, const xmlChar** attributes) {
      of(parser).open(parser, chars(name), {attributes, static_cast<std::size_t>(count) * fields});
    };
    on.endElementNs = [](void* parser, const xmlChar*, const xmlChar*, const xmlChar*) {
      of(parser).close();
    };
    on.characters = on.ignorableWhitespace =
        on.cdataBlock = [](void* parser, const xmlChar* text, int length) {
          of(parser).add_text(parser, {chars(text), static_cast<std::size_t>(length)});
        };
    on.comment = [](void* parser, const xmlChar* text) { of(parser).add_comment(parser, chars(text)); };
    // An external entity is never declared, so nothing can load it, and to use it is an error.
    on.entityDecl = [](void* parser, const xmlChar* name, int type, const xmlChar* public_id,
                       const xmlChar* system_id, xmlChar* content) {
      if (type == XML_INTERNAL_GENERAL_ENTITY)
        xmlSAX2EntityDecl(parser, name, type, public_id, system_id, content);
    };
    on.externalSubset = nullptr;
    on.resolveEntity = nullptr;
    on.processingInstruction = nullptr;
    on.reference = nullptr;
  }

  Result<Element> read(std::string_view text) {
    xmlSetStructuredErrorFunc(this,
                              [](void* self, auto* error) { static_cast<Reader*>(self)->complain(*error); });
    xmlFreeDoc(xmlCtxtReadMemory(parser_.get(), text.data(), static_cast<int>(text.size()), nullptr, nullptr,
                                 XML_PARSE_NOENT | XML_PARSE_NONET));
    xmlSetStructuredErrorFunc(nullptr, nullptr);
    if (!error_.empty()) return std::unexpected(error_);
    if (document_.children.empty() || parser_->wellFormed == 0) return fail("1: not valid XML");
    auto root = std::move(document_.children.front());
    std::ranges::move(pending_, std::back_inserter(root.closing_comments));
    return root;
  }

 private:
  static constexpr std::size_t fields = 5;  // Of an attribute: name, prefix, URI, and the value's two ends.
  static constexpr std::size_t most_attributes = 100;

  static Reader& of(void* parser) {
    return *static_cast<Reader*>(static_cast<xmlParserCtxt*>(parser)->_private);
  }

  /// In the file itself, also while an entity is being read.
  [[nodiscard]] int line() const { return parser_->inputNr > 0 ? parser_->inputTab[0]->line : 1; }

  void refuse(std::string_view reason) {
    if (error_.empty()) error_ = fmt::format("{}: {}", line(), reason);
  }

  void complain(const xmlError& error) {
    if (error.code == XML_ERR_UNDECLARED_ENTITY || error.code == XML_WAR_UNDECLARED_ENTITY) {
      refuse(fmt::format("the entity '{}' is not defined in this file, and external ones are never loaded",
                         error.str1 != nullptr ? error.str1 : ""));
    } else if (error.level >= XML_ERR_ERROR) {
      const std::string_view message = error.message != nullptr ? error.message : "";
      refuse(fmt::format("not valid XML: {}", message.substr(0, message.find('\n'))));
    }
  }

  /// Counts what entities expand to as well. Returns whether to go on.
  bool spend(void* parser, std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > 2 * largest_xml) refuse("larger than 8 MiB once its entities are expanded");
    if (!error_.empty()) xmlStopParser(static_cast<xmlParserCtxt*>(parser));
    return error_.empty();
  }

  /// The start tag that has just been read. No value holds a `<`.
  [[nodiscard]] std::string_view start_tag() const {
    const std::string_view seen(chars(parser_->input->base), chars(parser_->input->cur));
    return seen.substr(std::min(seen.rfind('<'), seen.size()));
  }

  void open(void* parser, std::string_view name, std::span<const xmlChar*> attributes) {
    if (open_.size() > deepest_xml) refuse(fmt::format("elements are nested more than {} deep", deepest_xml));
    if (attributes.size() > most_attributes * fields)
      refuse(fmt::format("more than {} attributes", most_attributes));
    if (!spend(parser, name.size() + 3)) return;
    const auto tag = parser == parser_.get() ? start_tag() : "";
    Element element{.name = std::string(name),
                    .line = line() - count_lines(tag),
                    .comments = std::exchange(pending_, {})};
    for (; !attributes.empty(); attributes = attributes.subspan(fields)) {
      const std::string_view value(chars(attributes[3]), chars(attributes[4]));
      if (!spend(parser, value.size() + 4)) return;
      const auto offset = count_lines(tag.substr(0, find_attribute(tag, chars(attributes[0]))));
      element.settings.push_back({chars(attributes[0]), std::string(value), element.line + offset, true});
    }
    open_.push_back(&open_.back()->children.emplace_back(std::move(element)));
    just_closed_ = nullptr;
  }

  void close() {
    if (!error_.empty() || open_.size() < 2) return;
    just_closed_ = open_.back();
    just_closed_->closing_comments = std::exchange(pending_, {});
    open_.pop_back();
  }

  void add_text(void* parser, std::string_view text) {
    if (text.contains('\n')) just_closed_ = nullptr;
    const auto first = text.find_first_not_of(" \t\r\n");
    if (spend(parser, text.size()) && first != std::string_view::npos && open_.back()->text_line == 0)
      open_.back()->text_line = line() - count_lines(text.substr(first));
  }

  void add_comment(void* parser, const std::string& text) {
    if (!spend(parser, text.size() + 7)) return;
    (just_closed_ != nullptr && open_.size() > 1 ? just_closed_->comments : pending_).push_back(text);
  }

  std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser_;
  Element document_;
  std::vector<Element*> open_{&document_};
  Element* just_closed_ = nullptr;  // On this line.
  Comments pending_;
  std::size_t spent_ = 0;
  std::string error_;
};

}  // namespace

bool Setting::is_true() const { return equal_ignoring_case(value, "true"); }

Setting Element::get(std::string_view attribute, std::string_view fallback) {
  const auto found = std::ranges::find(settings, attribute, &Setting::name);
  if (found == settings.end()) return {std::string(attribute), std::string(fallback), line};
  found->read = true;
  return *found;
}

Element& Element::operator[](std::string_view child) {
  const auto last = std::ranges::find(children.rbegin(), children.rend(), child, &Element::name);
  auto& found = last != children.rend() ? *last : children.emplace_back(std::string(child), line);
  found.read = true;
  return found;
}

std::vector<Element*> Element::all(std::string_view child) {
  std::vector<Element*> found;
  for (auto& each : children) {
    if (each.name == child) found.emplace_back(&each)->read = true;
  }
  return found;
}

Comments Element::take_comments() {
  auto taken = std::exchange(comments, {});
  const auto attribute = std::ranges::find(settings, "comment", &Setting::name);
  if (attribute != settings.end() && !std::exchange(attribute->read, true)) taken.push_back(attribute->value);
  return taken;
}

Comments Element::take_all_comments() {
  auto taken = take_comments();
  for (auto& child : children) std::ranges::move(child.take_all_comments(), std::back_inserter(taken));
  std::ranges::move(std::exchange(closing_comments, {}), std::back_inserter(taken));
  return taken;
}

Result<Element> parse_xml(std::string_view text) {
  if (text.size() > largest_xml) return fail("1: larger than 4 MiB");
  if (text.empty()) return fail("1: the file is empty");
  return Reader().read(without_lone_carriage_returns(std::string(text)));
}

}  // namespace glidepath::importer
