#include "migrate/import/frontend.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace glidepath::importer {

std::string Note::message() const {
  constexpr std::size_t most_listed = 8;
  if (lines.size() == 1) return text;
  return fmt::format(
      "{} (also line{} {}{})", text, lines.size() > 2 ? "s" : "",
      fmt::join(lines | std::views::drop(1) | std::views::take(most_listed), ", "),
      lines.size() > most_listed + 1 ? fmt::format(" and {} more", lines.size() - most_listed - 1) : "");
}

std::vector<Note> Notes::sorted() const {
  std::vector<Note> notes;
  for (const auto& [what, lines] : lines_) {
    if (what.first != Note::Weight::unresolved) {
      notes.push_back({what.first, {lines.begin(), lines.end()}, what.second});
      continue;
    }
    // Each of these is a task of its own.
    for (const int line : lines) notes.push_back({what.first, {line}, what.second});
  }
  std::ranges::stable_sort(notes, {}, [](const Note& note) { return note.lines.front(); });
  return notes;
}

Element* Level::attr(std::string_view wanted) const {
  const auto found = std::ranges::find(attrs, wanted, [](Element* each) { return each->get("name").value; });
  return found == attrs.end() ? nullptr : *found;
}

std::vector<Level*> Frontend::levels() {
  std::vector all{&top};
  for (auto& group : groups) all.push_back(&group);
  return all;
}

std::string Frontend::versioned(std::string base) {
  while (base.size() > 1 && base.ends_with('/')) base.pop_back();
  return top.xml.get("frontend_versioning", "True").is_true() ? fmt::format("{}/frontend_{}", base, own_name)
                                                              : base;
}

std::vector<Element*> Frontend::named(Element& parent, std::string_view child) {
  constexpr std::size_t longest_name = 150;  // Even if all escaped, within what YAML allows a key.
  std::vector<Element*> kept;
  std::map<std::string, std::size_t> places;
  for (auto* each : parent.all(child)) {
    const auto key = each->get("name").value;
    if (key.empty() || key.size() > longest_name) {
      notes.unresolved(each->line, "<{}> needs a name of 1 to {} bytes, and is left out", child,
                       longest_name);
      each->settings.clear();
      each->children.clear();
    } else if (const auto [place, is_new] = places.try_emplace(key, kept.size()); is_new) {
      kept.push_back(each);
    } else {
      auto& earlier = *std::exchange(kept[place->second], each);
      notes.warn(each->line, "{} {} replaces the one on line {}, as it did in GlideinWMS", child, key,
                 earlier.line);
      earlier = {
          .name = earlier.name, .line = earlier.line, .read = true, .comments = earlier.take_all_comments()};
    }
  }
  return kept;
}

std::optional<std::int64_t> Frontend::count(const Setting& setting) {
  constexpr std::int64_t largest = 1'000'000'000;
  const auto number = parse_integer(trim(setting.value));
  if (!number || *number < 0) {
    notes.unresolved(setting.line, "{}=\"{}\" is not a whole number from 0 up, and is left out", setting.name,
                     setting.value);
    return std::nullopt;
  }
  if (*number > largest)
    notes.warn(setting.line, "{} is lowered to {}, the most that Glidepath takes", setting.name, largest);
  return std::min(*number, largest);
}

yaml::Node Frontend::path(const Setting& setting) {
  if (setting.value.empty()) {
    notes.unresolved(setting.line, "{} is missing, so a path is left empty", setting.name);
  } else if (!setting.value.starts_with('/')) {
    notes.warn(setting.line, "a relative path now starts at the folder of the YAML file");
  }
  return yaml::text(setting.value);
}

void add_section(yaml::Node& parent, std::string key, yaml::Node items, Element& container) {
  auto above = container.take_comments();
  items.remark(container.take_all_comments());
  parent.add(std::move(key), std::move(items), std::move(above));
}

}  // namespace glidepath::importer
