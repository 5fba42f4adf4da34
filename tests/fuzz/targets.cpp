#include "fuzz/targets.hpp"

#include <algorithm>
#include <stdexcept>

#include "condor/diagnosis.hpp"
#include "condor/table.hpp"
#include "config/load.hpp"
#include "credentials/jwt.hpp"
#include "http/site.hpp"
#include "http/url.hpp"
#include "import/import.hpp"
#include "import/python/translate.hpp"
#include "service/instruction.hpp"
#include "support/temp_dir.hpp"
#include "wire/ad_text.hpp"

namespace glidepath::fuzz {
namespace {

void promise(bool kept, const char* what) {
  if (!kept) throw std::logic_error(what);
}

/// Everything that HTCondor's tools print, and the snapshots built from it.
void replies(std::string_view input) {
  static const auto config = config::load("fuzz.yaml", R"(
name: vo
pool: {collectors: cm, schedds: all, token_dir: t}
factories: {collector: f, identity: f@x, my_identity: me@x, token_dir: t}
stage: {url: "http://h/"}
groups: {main: {match: job.Site == entry.Site}})")
                                 .config;
  const auto feed = [&](const std::vector<std::string>& columns, const auto& add) {
    std::ignore = condor::Table(columns, {"Jobs"}, "").parse(input, [&](const Row& row) {
      promise(row.cells().size() == columns.size(), "a row has the wrong width");
      add(row);
    });
  };
  QueueBuilder queue(config->job_attributes());
  feed(queue.columns(), [&](const Row& row) { queue.add(row); });
  PoolBuilder pool(config->pool.exclude_schedds);
  feed(pool.columns(), [&](const Row& row) { pool.add(row); });
  OffersBuilder offers(*config, config->factories.front());
  feed(OffersBuilder::columns(), [&](const Row& row) { offers.add_dealing(row); });
  std::size_t unreadable = 0;
  for (auto& ad : condor::parse_long(input, unreadable)) offers.add_offer(std::move(ad));
  for (const auto built = std::move(offers).finish(); const auto& entry : built->entries) {
    promise(is_name(entry->id.name, "._-@"), "an entry has an unusable name");
  }

  const auto failure =
      condor::diagnose("condor_q", {.code = 1, .errors = std::string(input)}, "/nonexistent", 0);
  promise(!failure.remedy.empty(), "a failure has no remedy");
  const auto text =
      wire::to_text({{"MyType", std::string("t")}, {"Name", std::string("n")}, {"V", std::string(input)}});
  promise(text && std::ranges::count(*text, '\n') == 4, "text broke out of its attribute");
}

/// The configuration file, with its durations, addresses and expressions.
void configuration(std::string_view input) {
  const auto loaded = config::load("/nonexistent/fuzz.yaml", std::string(input));
  promise((loaded.config == nullptr) != loaded.errors.empty(), "a refusal without a reason, or the reverse");
}

/// What we keep on disk: the state, tokens and downtime files.
void stored(std::string_view input) {
  std::ignore = credentials::validity_of(input);
  std::ignore = service::parse_downtime_file(input);
  const auto state = service::decode_state(input);
  if (!state) return;
  const auto again = service::decode_state(service::encode(*state));
  promise(again && service::encode(*again) == service::encode(*state),
          "the state does not survive being saved");
}

/// What reaches us over HTTP, and the URLs that we hand out.
void web(std::string_view input) {
  static const testing::TempDir folder;
  static const auto secret = folder.write("secret", "outside");
  static const auto served = folder.write("stage/group_main/file", "in");
  if (const auto file = http::Site(folder.path() / "stage", "/stage").open(input)) {
    promise(file->size == 2, "a file outside the stage was opened");
  }
  if (http::Url::parse(input))
    promise(input.find_first_of(" \t\n'\"`$;") == std::string_view::npos, "a URL would break a shell");
}

/// A frontend.xml, from its bytes to the YAML.
void frontend(std::string_view input) {
  const auto imported = importer::import_frontend(input);
  if (!imported) return;
  const auto errors = config::load("/nonexistent/fuzz.yaml", imported->yaml).errors;
  const auto any_error = [&](const char* words) {
    return std::ranges::any_of(errors, [&](const std::string& error) { return error.contains(words); });
  };
  // An error may quote the input.
  for (const char* words : {"not valid YAML", "unknown key"})
    promise(!any_error(words) || imported->yaml.contains(words), "the output is not our YAML");
  promise(
      !std::ranges::contains(imported->notes, importer::Note::Weight::unresolved, &importer::Note::weight) ||
          any_error("left by `glidepath import`"),
      "something unresolved is not refused");
}

/// A Python match expression.
void match_expr(std::string_view input) {
  for (const auto accept : {python::Accept::only_true, python::Accept::anything_truthy}) {
    const auto translation = python::translate(input, accept, {{"SITES", std::string("a,b")}});
    if (!translation) continue;
    const auto match = Expression::parse(*translation);
    promise(match && match->references().own.empty(), "a translation is not a usable match");
  }
}

}  // namespace

const std::map<std::string_view, Target>& targets() {
  static const std::map<std::string_view, Target> all{
      {"replies", replies}, {"configuration", configuration}, {"stored", stored},
      {"web", web},         {"frontend", frontend},           {"match_expr", match_expr}};
  return all;
}

}  // namespace glidepath::fuzz
