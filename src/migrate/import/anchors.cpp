#include "migrate/import/anchors.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <ranges>
#include <set>

#include "base/text.hpp"

namespace glidepath::importer::yaml {
namespace {

// Limits and attrs are left alone: that two groups agree on those is chance, and each is tuned by itself.
constexpr std::array shared_keys{"schedds", "factories", "credentials", "files", "mint"};

/// Equal for two nodes exactly if they hold the same, whatever their comments.
std::string content_of(const Node& node) {
  if (node.is_empty()) return "";
  auto content = fmt::format("({} {}:{}{}:{}", std::to_underlying(node.style), node.key.size(), node.key,
                             node.value.size(), node.value);
  for (const auto& child : node.children) content += content_of(child);
  return content + ')';
}

/// One short item is easier to read than an alias.
bool is_worth_an_alias(const Node& node) {
  if (!std::ranges::contains(shared_keys, node.key)) return false;
  auto items = node.children | std::views::filter(std::not_fn(&Node::is_empty));
  return std::ranges::distance(items) > 1 || (!items.empty() && !items.front().children.empty());
}

void gather_comments(const Node& node, Comments& comments) {
  for (const auto& child : node.children) {
    comments.insert(comments.end(), child.comments.begin(), child.comments.end());
    gather_comments(child, comments);
  }
}

class Aliases {
 public:
  /// `group` is the one that holds the node, if any does.
  void visit(Node& node, const std::string& group) {
    if (is_worth_an_alias(node)) {
      const auto [known, is_new] = firsts_.try_emplace(content_of(node), &node, group);
      if (!is_new) return replace(node, known->second);
    }
    // Keys that the file's author chose may look like ours.
    if (node.key == "attrs") return;
    for (auto& child : node.children) {
      if (node.key != "groups" || !group.empty()) {
        visit(child, group);
        continue;
      }
      for (auto& each : child.children) visit(each, child.key);
    }
  }

 private:
  struct First {
    Node* node;
    std::string group;
  };

  void replace(Node& repeat, const First& first) {
    auto& anchor = first.node->anchor;
    if (anchor.empty())
      anchor = new_name(is_name(first.group, "_-") ? first.group + '-' + repeat.key : repeat.key);
    Comments told;
    Comments own;
    gather_comments(*first.node, told);
    gather_comments(repeat, own);
    if (own != told) repeat.comments.insert(repeat.comments.end(), own.begin(), own.end());
    repeat.children.clear();
    repeat.style = Node::Style::word;
    repeat.compact = false;
    repeat.value = '*' + anchor;
  }

  std::string new_name(const std::string& wanted) {
    auto name = wanted;
    for (int use = 2; !names_.insert(name).second; ++use) name = fmt::format("{}-{}", wanted, use);
    return name;
  }

  std::map<std::string, First> firsts_;  // By content.
  std::set<std::string> names_;
};

}  // namespace

void alias_repeats(Node& document) { Aliases().visit(document, ""); }

}  // namespace glidepath::importer::yaml
