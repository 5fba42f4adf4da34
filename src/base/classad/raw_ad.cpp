#include "base/classad/raw_ad.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <mutex>
#include <ranges>

#include "base/classad/library.hpp"
#include "base/classad/source_text.hpp"
#include "base/classad/syntax.hpp"
#include "base/classad/untrusted.hpp"

namespace glidepath {

struct RawAttribute::Shared {
  std::string text;
  std::size_t name_length = 0;
  std::uint64_t hash = 0;

  std::once_flag is_parsed{}, is_cut{};
  std::unique_ptr<classad::ExprTree> tree{};
  std::vector<Reference> references{};
  std::vector<RawAttribute> clauses{};
};

namespace {

constexpr std::string_view assignment = " = ";

/// One object for each text, for as long as anything holds it.
template <class T>
class Interned {
 public:
  std::shared_ptr<T> get(std::string text, std::size_t name_length) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = all_.find(text); found != all_.end()) {
      if (auto held = found->second.second.lock()) return held;
      all_.erase(found);  // Another thread is about to delete it.
    }
    const auto hash = stable_hash(text);
    std::shared_ptr<T> made(new T{std::move(text), name_length, hash}, [this](T* old) { forget(old); });
    all_.try_emplace(made->text, made.get(), made);
    return made;
  }

 private:
  void forget(T* old) {
    const std::unique_ptr<T> owned(old);  // Outlives the lock, since it may hold others.
    const std::scoped_lock lock(mutex_);
    if (const auto found = all_.find(old->text); found != all_.end() && found->second.first == old)
      all_.erase(found);
  }

  std::mutex mutex_;
  boost::unordered_flat_map<std::string_view, std::pair<const T*, std::weak_ptr<T>>> all_;
};

std::vector<RawAttribute::Reference> references_in(const classad::ExprTree& root) {
  std::map<std::string, bool, LessIgnoringCase> of_target;
  for (std::vector left{&root}; !left.empty();) {
    const auto& tree = *left.back();
    left.pop_back();
    if (const syntax::Reference reference(tree); !reference.name.empty()) {
      const bool in_target = reference.is_in("TARGET");
      of_target[reference.name] |= in_target;
      if (in_target || reference.is_in("MY")) continue;
    }
    std::ranges::copy(syntax::children_of(tree), std::back_inserter(left));
  }
  std::vector<RawAttribute::Reference> references;
  references.reserve(of_target.size());
  for (const auto& [name, in_target] : of_target) references.emplace_back(name, in_target);
  return references;
}

}  // namespace

RawAttribute::RawAttribute(std::string_view name, std::string_view expression) {
  static auto* const interned = new Interned<Shared>;  // Never destroyed, since threads may outlive main.
  if (expression.size() > longest_value || !is_plain_text(expression)) expression = unknown_expression;
  shared_ = interned->get(std::string(name).append(assignment).append(expression), name.size());
}

std::optional<RawAttribute> RawAttribute::parse(std::string_view text) {
  const auto sign = text.find('=');
  const auto name = trim(text.substr(0, sign));
  if (sign == std::string_view::npos || !is_name(name, "_")) return std::nullopt;
  return RawAttribute(name, trim(text.substr(sign + 1)));
}

std::string_view RawAttribute::text() const { return shared_->text; }
std::string_view RawAttribute::name() const { return {shared_->text.data(), shared_->name_length}; }
std::uint64_t RawAttribute::hash() const { return shared_->hash; }

std::string_view RawAttribute::expression() const {
  return text().substr(shared_->name_length + assignment.size());
}

const RawAttribute::Shared& RawAttribute::parsed() const {
  std::call_once(shared_->is_parsed, [&] {
    shared_->tree = library::parse(expression());
    if (shared_->tree) shared_->references = references_in(*shared_->tree);
  });
  return *shared_;
}

const classad::ExprTree* RawAttribute::tree() const { return parsed().tree.get(); }
std::span<const RawAttribute::Reference> RawAttribute::references() const { return parsed().references; }

std::span<const RawAttribute> RawAttribute::clauses() const {
  std::call_once(shared_->is_cut, [&] {
    if (tree() == nullptr) return;
    const auto* const whole = syntax::without_parentheses(tree());
    const syntax::Operation operation(*whole);
    if (operation.kind == classad::Operation::LOGICAL_AND_OP) {
      for (const auto* operand : syntax::operands_of_chain(operation))
        shared_->clauses.emplace_back("clause", syntax::text_of(*syntax::without_parentheses(operand)));
    } else if (whole != tree()) {
      shared_->clauses.emplace_back("clause", syntax::text_of(*whole));
    }
  });
  return shared_->clauses;
}

RawAd::RawAd(std::vector<RawAttribute> attributes) : attributes_(std::move(attributes)) {
  std::ranges::reverse(attributes_);
  std::ranges::stable_sort(attributes_, LessIgnoringCase{}, &RawAttribute::name);
  const auto replaced = std::ranges::unique(attributes_, equal_ignoring_case, &RawAttribute::name);
  attributes_.erase(replaced.begin(), replaced.end());
  attributes_.shrink_to_fit();
  for (const auto& attribute : attributes_) hash_ = std::rotl(hash_, 5) ^ attribute.hash();
}

std::optional<RawAd> RawAd::parse(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  std::vector<RawAttribute> attributes;
  int depth = 0;
  for (std::size_t at = 1, begin = 1; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') at += library::token_length(text.substr(at)) - 1;
    if (c == '[') ++depth;
    if (c == ']') --depth;
    if ((c != ';' || depth > 0) && depth >= 0) continue;
    if (auto attribute = RawAttribute::parse(text.substr(begin, at - begin)))
      attributes.push_back(*std::move(attribute));
    if (depth < 0) return at + 1 == text.size() ? std::optional(RawAd(std::move(attributes))) : std::nullopt;
    begin = at + 1;
  }
  return std::nullopt;
}

const RawAttribute* RawAd::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(attributes_, name, LessIgnoringCase{}, &RawAttribute::name);
  return found != attributes_.end() && equal_ignoring_case(found->name(), name) ? &*found : nullptr;
}

std::vector<RawAttribute> RawAd::reached_from(std::vector<std::string_view> names) const {
  std::vector<RawAttribute> reached;
  std::vector<bool> seen(attributes_.size());
  while (!names.empty()) {
    const auto* const attribute = find(names.back());
    names.pop_back();
    if (attribute == nullptr || seen[attribute - attributes_.data()]) continue;
    seen[attribute - attributes_.data()] = true;
    reached.push_back(*attribute);
    for (const auto& reference : attribute->references()) names.emplace_back(reference.name);
  }
  return reached;
}

}  // namespace glidepath
