#include "publish/stage/mirror.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/stage_names.hpp"
#include "publish/stage/folder.hpp"
#include "publish/stage/sharing.hpp"
#include "publish/stage/stage.hpp"

namespace glidepath::stage {
namespace {

/// Longer than the hour between a service's own marks, and within what the retention allows for.
constexpr Seconds between_marks = std::chrono::minutes{90};

std::string index_name(std::string_view sha1) {
  return config::stage_names::signed_name(config::stage_names::index, sha1);
}

Result<> make_folder_of(const Path& root, const Path& path) {
  const auto folder = root / path.parent_path();
  std::error_code error;
  if (path.has_parent_path() && is_symlink(folder, error)) return fail("{} is a link", folder.string());
  return make_folder(folder);
}

}  // namespace

Mirror::Offer Mirror::offer(const Manifest& manifest, UnixTime now) {
  const auto [index, damage] = inventory_.survey(files_in_use(root_, manifest), now);
  const auto text = index.text();
  Offer offer{sha1_of(text), {}};
  if (!damage.empty()) offer.troubles["damage"] = first_few(damage, 3) + "; reload to repair it";
  const auto written =
      with_pruning_held_off(root_, [&] { return put_signed(root_ / index_name(offer.index), text); });
  if (!written) offer.troubles["own index"] = written.error();
  return offer;
}

Mirror::Copied Mirror::copy(const std::string& index, const Fetch& fetch, UnixTime now) {
  Copied copied;
  // Without its latest index, the one before still says which files its requests may name.
  const auto loaded = load_index(index, fetch);
  std::vector<std::string> lacking;
  const auto compare_each = [&](const auto& files) {
    for (const auto& [path, theirs] : files) {
      const auto is_lacking = compare(path, theirs, now);
      if (!is_lacking) copied.troubles[path] = is_lacking.error();
      if (is_lacking.value_or(false)) lacking.push_back(path);
    }
  };
  compare_each(theirs_.signed_files);
  if (!loaded) return {.troubles = {{"download", loaded.error()}}};
  compare_each(theirs_.editable_files);

  std::ranges::sort(lacking);
  std::ranges::rotate(lacking, std::ranges::upper_bound(lacking, last_failed_));
  for (const auto& path : lacking) {
    if (const auto done = download(path, fetch, now); !done) {
      copied.troubles["download"] = done.error();
      last_failed_ = path;
      break;
    }
    ++copied.files;
  }
  return copied;
}

Result<> Mirror::load_index(const std::string& sha1, const Fetch& fetch) {
  if (!is_sha1(sha1)) return fail("it has not listed its files yet");
  if (sha1 == their_sha1_) return {};
  // It is here already if the two share a folder, or hold the same.
  auto text = read_file(root_ / index_name(sha1), Index::largest);
  if (text.transform(sha1_of) != sha1) text = fetch(index_name(sha1), {sha1, Index::largest});
  return text.and_then(Index::parse).transform([&](Index index) {
    theirs_ = std::move(index);
    their_sha1_ = sha1;
  });
}

Result<bool> Mirror::compare(const std::string& path, const Index::Signed& theirs, UnixTime now) {
  const auto ours = inventory_.signed_file(path);
  if (!ours) return true;
  if (ours->content != theirs.content)
    return fail("{} is damaged on one of the two hosts; delete that copy", (root_ / path).string());
  if (ours->modified >= theirs.last_use.value_or(now - between_marks.count())) return false;
  return with_pruning_held_off(root_,
                               [&] { return set_last_use(root_ / path, theirs.last_use.value_or(now)); })
      .transform([] { return false; });
}

Result<bool> Mirror::compare(const std::string& path, const Index::Editable& theirs, UnixTime) {
  const auto file = root_ / path;
  if (is_absent(file)) return true;
  const auto ours = inventory_.editable_file(path);
  if (!ours) return std::unexpected(ours.error());
  if (ours->content == theirs.content)
    return adopt_edits(file, theirs.content.sha1, theirs.edits).transform([] { return false; });
  const bool is_behind = theirs.edits.include(ours->edits);
  if (is_behind != ours->edits.include(theirs.edits)) return is_behind;
  return fail("{} {}, so each host keeps its own; give it the same content on both", file.string(),
              is_behind ? "comes from another source there" : "was edited on both hosts");
}

Result<> Mirror::download(const std::string& path, const Fetch& fetch, UnixTime now) {
  const auto take = [&](const auto& theirs) {
    return fetch(path, theirs.content).and_then([&](const std::string& content) {
      return with_pruning_held_off(root_, [&] {
        return make_folder_of(root_, path).and_then([&] { return store(path, theirs, content, now); });
      });
    });
  };
  const auto found = theirs_.signed_files.find(path);
  return found != theirs_.signed_files.end() ? take(found->second) : take(theirs_.editable_files.at(path));
}

Result<> Mirror::store(const std::string& path, const Index::Signed& theirs, std::string_view content,
                       UnixTime now) {
  if (inventory_.signed_file(path)) return {};  // A build has written it meanwhile.
  const auto file = root_ / path;
  return put_signed(file, content).and_then([&] {
    return set_last_use(file, theirs.last_use.value_or(now));
  });
}

Result<> Mirror::store(const std::string& path, const Index::Editable& theirs, std::string_view content,
                       UnixTime now) {
  // An operator may have edited ours during the download.
  const auto is_lacking = compare(path, theirs, now);
  if (!is_lacking.value_or(false)) return is_lacking.transform([](bool) {});
  const auto file = root_ / path;
  // One that nobody has edited is staged as if from our own source, so that it will follow that.
  const auto written =
      theirs.edits == Edits{} ? put_editable(file, content) : replace_file(file, content, readable_by_all);
  return written.and_then([&] { return adopt_edits(file, theirs.content.sha1, theirs.edits); });
}

}  // namespace glidepath::stage
