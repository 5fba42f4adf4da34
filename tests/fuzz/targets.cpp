#include "fuzz/targets.hpp"

#include <zstd.h>

#include <algorithm>
#include <stdexcept>

#include "base/classad/untrusted.hpp"
#include "base/http/url.hpp"
#include "base/jwt.hpp"
#include "condor/diagnosis.hpp"
#include "condor/parse_factory.hpp"
#include "condor/parse_pool.hpp"
#include "condor/parse_queue.hpp"
#include "condor/table.hpp"
#include "config/load.hpp"
#include "cycle/operator_command.hpp"
#include "cycle/saved_ledger.hpp"
#include "cycle/spent_file.hpp"
#include "daemon/control_protocol.hpp"
#include "demand/match_index.hpp"
#include "migrate/import/import.hpp"
#include "migrate/import/python/translate.hpp"
#include "publish/ad_text.hpp"
#include "publish/stage/served_files.hpp"
#include "records/record.hpp"
#include "support/pool_fixture.hpp"
#include "support/temp_dir.hpp"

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
  condor::QueueBuilder queue(WantedOfJobs::by(*config));
  feed(queue.columns(), [&](const Row& row) { queue.add(row); });
  condor::PoolBuilder pool(*config);
  feed(pool.columns(), [&](const Row& row) { pool.add(row); });
  condor::FactoryAdsBuilder factory_ads(config->factories.front());
  feed(condor::FactoryAdsBuilder::columns(), [&](const Row& row) { factory_ads.add_client_row(row); });
  std::size_t unreadable = 0;
  for (auto& ad : condor::parse_long(input, unreadable)) factory_ads.add_ad(std::move(ad));
  for (const auto built = std::move(factory_ads).finish(); const auto& entry : built->entries) {
    promise(is_name(entry->id.name, "._-@"), "an entry has an unusable name");
  }

  const auto failure =
      condor::diagnose("condor_q", {.code = 1, .errors = std::string(input)}, "/nonexistent", 0);
  promise(!failure.remedy.empty(), "a failure has no remedy");
  const auto text = publish::lines_of(
      {{"MyType", std::string("t")}, {"Name", std::string("n")}, {"V", std::string(input)}});
  promise(text && std::ranges::count(*text, '\n') == 3, "text broke out of its attribute");
}

/// What strangers write, from their ads to a plan. The lines are a job's A, B and RequestCpus and a slot's
/// Memory, as a tool prints them, and then further attributes of an entry.
void ad_values(std::string_view input) {
  static const auto config = testing::config_with(R"yaml(
groups:
  main:
    jobs: B =!= "no"
    entries: Site =!= "closed"
    match: >-
      (member(entry.Site, job.A) =?= true || stringListMember(entry.Site, job.A) || size(job.B) > entry.Memory) &&
      (isList(job.B) ? sum(job.B) / job.B[0] > 1 : strcat(job.B, entry.Extra) != "x"))yaml");
  auto lines = split(input, "\n");
  lines.resize(std::max<std::size_t>(lines.size(), 5), "undefined");
  const auto value = [&](std::size_t line) { return Value::from_literal(lines[line]); };

  testing::PoolFixture pool;
  pool.add_jobs(2, R"(A = "sound")");
  pool.add_entry("sound");
  pool.add_jobs(1);
  for (std::size_t line = 0; const auto* name : {"A", "B", "RequestCpus"})
    pool.jobs["s1"].back().set(name, value(line++));
  pool.add_entry("odd");
  for (const auto& [name, each] : parse_untrusted_ad(fmt::format("[{}]", lines[4])).value_or(Ad{})) {
    if (!equal_ignoring_case(name, "Name")) pool.entries.back().set(name, each);
  }
  pool.add_slots(1, "odd");
  pool.collector_ads.back().set("Memory", value(3));
  const auto plan = testing::plan_of(*config, pool.snapshot(*config));
  promise(std::ranges::any_of(plan.entries,
                              [](const EntryPlan& each) { return each.entry->id.name == "sound@g@f"; }),
          "an odd ad cost a sound entry its request");

  if (lower(input).contains("random") || lower(input).contains("time")) return;  // No two answers need agree.
  const auto& match = config->groups.front().match;
  const auto indexed = demand::MatchIndex(match, pool.entries).test(std::span(lines).first(2), ~EntrySet(2));
  const Operand job(demand::present(pool.jobs["s1"].back(), match.references().job));
  const auto verdict =
      Matcher().test(match, job, Operand(demand::present(pool.entries[1], match.references().entry)));
  promise(indexed.yes[1] == (verdict == Verdict::yes) && indexed.error[1] == (verdict == Verdict::error),
          "the index and libclassad disagree");
}

/// A recorded cycle, and its replay. What follows the first line is compressed here, or the checksum would
/// stop every change.
void record(std::string_view input) {
  const auto line = input.substr(0, input.find('\n') + 1);
  const auto content = input.substr(line.size());
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), content.data(), content.size(), 1));
  const auto decoded = records::decode(std::string(line) + frame);
  if (!decoded) return promise(!decoded.error().empty(), "a refusal without a reason");
  std::ignore = records::differences(*decoded, *records::replay(decoded->cycle));
}

/// One request at the control socket.
void control(std::string_view input) {
  const auto command = daemon::command_from(daemon::parse_request(input));
  if (!command) return promise(!command.error().empty(), "a refusal without a reason");
  const auto again = daemon::command_from(daemon::to_json(*command));
  promise(again && daemon::to_json(*again) == daemon::to_json(*command),
          "a command does not survive being sent");
}

/// The configuration file, with its durations, addresses and expressions.
void configuration(std::string_view input) {
  const auto loaded = config::load("/nonexistent/fuzz.yaml", std::string(input));
  promise((loaded.config == nullptr) != loaded.errors.empty(), "a refusal without a reason, or the reverse");
}

/// What we keep on disk: the state, the ledger, tokens, downtime files and spent files.
void stored(std::string_view input) {
  std::ignore = validity_of(input);
  std::ignore = cycle::parse_downtime_file(input);
  std::ignore = cycle::parse_spent_file(input, 0);
  if (const auto ledger = cycle::decode_ledger(input)) {
    const auto again = cycle::decode_ledger(cycle::encode(*ledger));
    promise(again && cycle::encode(*again) == cycle::encode(*ledger),
            "the ledger does not survive being saved");
  }
  const auto state = cycle::decode_state(input);
  if (!state) return;
  const auto again = cycle::decode_state(cycle::encode(*state));
  promise(again && cycle::encode(*again) == cycle::encode(*state), "the state does not survive being saved");
}

/// What reaches us over HTTP, and the URLs that we hand out.
void web(std::string_view input) {
  static const testing::TempDir folder;
  static const auto secret = folder.write("secret", "outside");
  static const auto served = folder.write("stage/group_main/file", "in");
  if (const auto file = stage::ServedFiles(folder.path() / "stage", "/stage").open(input)) {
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
      {"replies", replies},   {"configuration", configuration}, {"stored", stored},       {"web", web},
      {"frontend", frontend}, {"match_expr", match_expr},       {"ad_values", ad_values}, {"record", record},
      {"control", control}};
  return all;
}

}  // namespace glidepath::fuzz
