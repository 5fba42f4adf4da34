#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/hindsight.hpp"
#include "cli/import.hpp"
#include "cli/init.hpp"
#include "util/log_format.hpp"
#include "version.hpp"

namespace glidepath::cli {
namespace {

using Verb = service::Instruction::Verb;

void prepare_process() {
  // With one of these closed, the next file opened would receive our output or a child's.
  for (int fd = 0; fd <= 2; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  std::signal(SIGPIPE, SIG_IGN);
  // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet.
  // Actors move between threads. With a heap for each, every one would grow to hold a whole pool.
  ::mallopt(M_ARENA_MAX, 2);
  // Otherwise the first large reply raises this, and later ones are never given back to the system.
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "glidepath " GLIDEPATH_VERSION);
    app_.footer("Exit status: 0 on success, 1 on a failure at run time, 2 on bad usage or configuration.");

    add_init();
    add("run", "Run the service in the foreground; SIGHUP reloads and SIGTERM stops",
        [this] { return run(call_); })
        ->add_option_function<std::string>(
            "--log-format",
            [](const std::string& name) { log::use(name == "json" ? log::Format::json : log::Format::text); },
            "Write the log as lines of text (the default) or of JSON")
        ->check(CLI::IsMember({"text", "json"}));
    with_json(add("plan", "Show what one cycle would request, publishing and storing nothing",
                  [this] { return plan(call_); }));
    with_json(add("check", "Validate the configuration, then try each source, identity and credential",
                  [this] { return check(call_, offline_); }))
        ->add_flag("--offline", offline_, "Validate the file only");
    with_json(add("status", "Show the running service's gate, sources and entries",
                  [this] { return status(call_); }));
    with_json(add("stage", "Build the folder that pilots download", [this] { return build_stage(call_); }));

    auto* comparing =
        with_json(add("compare", "Show a live Python Frontend's requests beside ours, publishing nothing",
                      [this] { return compare_with_python(call_, watch_, instruction_.duration); }));
    comparing->add_flag("--watch", watch_, "Compare once each interval, and sum up the agreement at the end");
    with_duration(comparing)->get_option("--for")->needs("--watch");

    auto* down = add("down", "Stop requesting pilots",
                     [this] { return downtime_file_ ? schedule() : order(Verb::down); });
    with_duration(with_scope(down))
        ->add_option("--from", downtime_file_, "Take the periods from a GlideinWMS downtime file")
        ->type_name("FILE")
        ->excludes("--for");
    with_scope(add("up", "End a downtime", [this] { return order(Verb::up); }));

    auto* drain = with_scope(
        add("drain", "Remove queued pilots on purpose, and request no more until all are gone", [this] {
          if (cancel_) return order(Verb::cancel_drain);
          return order(all_ ? Verb::drain_all : Verb::drain);
        }));
    with_duration(drain);
    drain->add_flag("--all", all_, "Remove running pilots too, which kills their jobs");
    drain->add_flag("-y,--yes", yes_, "Do not ask first");
    drain->add_flag("--cancel", cancel_, "End a drain")->excludes("--all", "--for");

    auto* ignore = with_duration(add("ignore", "Let removal go on for a time although one source is failing",
                                     [this] { return order(cancel_ ? Verb::heed : Verb::ignore); }));
    ignore->add_option("SOURCE", instruction_.source, "A schedd's name, or a Factory's collector")
        ->required();
    ignore->add_flag("--cancel", cancel_, "Stop ignoring it")->excludes("--for");
    ignore->callback([this] {
      if (!cancel_ && !instruction_.duration) throw CLI::RequiredError("--for");
    });
    add_hindsight();
    add_import();
    app_.require_subcommand(1);
  }

  ExitCode execute(int argc, char** argv) {
    if (const std::string word = argc > 1 ? argv[1] : "-";
        !word.starts_with('-') && !actions_.contains(word)) {
      std::vector<std::string> names;
      names.reserve(actions_.size());
      for (const auto& each : actions_) names.push_back(each.first);
      give_up(fmt::format("unknown command '{}'; did you mean '{}'?", word, nearest(word, names)));
      return bad_usage;
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? success : bad_usage;
    }

    const auto command = app_.get_subcommands().front()->get_name();
    if (!configured_.contains(command)) return actions_.at(command)();
    const auto loaded = config::load(call_.config_file);
    for (const auto& error : loaded.errors) log::complain(log::Level::error, error);
    if (command == "run" || command == "plan" || command == "compare" || command == "check") {
      for (const auto& warning : loaded.warnings) log::complain(log::Level::warning, warning);
    }
    call_.config = loaded.config;
    return call_.config ? actions_.at(command)() : bad_usage;
  }

 private:
  CLI::App* add_unconfigured(const std::string& name, const std::string& description,
                             std::function<ExitCode()> action) {
    actions_[name] = std::move(action);
    return app_.add_subcommand(name, description);
  }

  CLI::App* add(const std::string& name, const std::string& description, std::function<ExitCode()> action) {
    configured_.insert(name);
    auto* command = add_unconfigured(name, description, std::move(action));
    command->add_option("-c,--config", call_.config_file, "The configuration file")
        ->type_name("FILE")
        ->required();
    return command;
  }

  void add_hindsight() {
    auto* why = with_scope(with_json(
        add("explain", "Say why a job matches what it does, or how an entry's request came about", [this] {
          question_.scope = instruction_.scope;
          return explain(call_, question_);
        })));
    why->get_option("--entry")->description(
        "Explain this entry's requests; with --job, show only this entry");
    const auto is_job_id = [](std::string& id) {
      if (!id.contains('.')) id += ".0";
      const auto parts = split(id, ".");
      const bool valid = parts.size() == 2 && parse_integer(parts[0]) >= 0 && parse_integer(parts[1]) >= 0;
      return valid ? std::string() : "must be CLUSTER.PROCESS, such as 1234.0";
    };
    auto* job = why->add_option("--job", question_.job, "Explain this job")
                    ->type_name("ID")
                    ->transform(CLI::Validator(is_job_id, ""));
    why->add_option("--schedd", question_.schedd, "Look for the job on this schedd only")
        ->type_name("NAME")
        ->needs(job);
    why->add_option("--record", question_.record, "Explain this recorded cycle, and not the latest")
        ->type_name("N");
    why->callback([this] {
      if (question_.job.empty() && instruction_.scope.entry.empty())
        throw CLI::RequiredError("--job or --entry");
    });

    with_json(add("replay", "List the recorded cycles, or recompute one and compare the result", [this] {
      return replay(call_, question_.record);
    }))->add_option("RECORD", question_.record, "The number of the record to recompute");
  }

  void add_import() {
    auto* convert =
        add_unconfigured("import", "Print a GlideinWMS frontend.xml as a configuration for Glidepath",
                         [this] { return import_file(import_); });
    convert->add_option("FRONTEND.XML", import_.file, "The file, or - for standard input")->required();
    convert->add_option("--release", import_.release, "The Frontend's release, if the file does not show it")
        ->check(CLI::IsMember({"3.10", "3.11"}));
    convert->add_option("--home", import_.home, "The home of the Frontend's user, with its keys and tokens")
        ->type_name("DIR");
  }

  void add_init() {
    auto* command =
        add_unconfigured("init", "Write a starting configuration from this host's HTCondor settings",
                         [this] { return init(init_); });
    const auto option = [&](const char* flag, const char* type, auto& value, const char* description) {
      return command->add_option(flag, value, description)->type_name(type);
    };
    option("-c,--config", "FILE", init_.file, "The file to write; default /etc/glidepath/glidepath.yaml");
    option("--name", "NAME", init_.name, "This frontend's name, as agreed with the Factory")->required();
    option("--factory", "ADDRESS", init_.factory, "The Factory's collector")->required();
    option("--factory-identity", "ID", init_.factory_identity, "The Factory's; default gfactory@ its host");
    option("--my-identity", "ID", init_.my_identity, "Ours at the Factory; default NAME@ its host");
    option("--vo", "VO", init_.vo, "Use the entries that support this VO; default NAME");
    option("--collector", "ADDRESS", init_.collectors, "The pool's collectors; default COLLECTOR_HOST")
        ->delimiter(',');
    option("--trust-domain", "NAME", init_.trust_domain, "The pool's; default TRUST_DOMAIN");
    option("--stage-url", "URL", init_.stage_url, "Where pilots reach this host; default port 8319 here");
    option("--state-dir", "DIR", init_.state_dir, "For state and stage; default /var/lib/glidepath");
    command->add_flag("--make-key", init_.make_key, "Make a signing key for the pilots' tokens");
  }

  CLI::App* with_json(CLI::App* command) {
    command->add_flag("--json", call_.json, "Print JSON");
    return command;
  }

  CLI::App* with_scope(CLI::App* command) {
    // An empty shell variable must not widen a drain to everything.
    const auto not_empty = [](const std::string& name) {
      return name.empty() ? "must not be empty" : std::string();
    };
    command->add_option("--group", instruction_.scope.group, "Only this group")
        ->type_name("NAME")
        ->check(not_empty);
    command->add_option("--entry", instruction_.scope.entry, "Only this entry")
        ->type_name("NAME")
        ->check(not_empty);
    return command;
  }

  CLI::App* with_duration(CLI::App* command) {
    const auto store = [this](const std::string& text) {
      const auto duration = parse_duration(text);
      if (!duration) throw CLI::ValidationError("--for", duration.error());
      instruction_.duration = *duration;
    };
    command->add_option_function<std::string>("--for", store, "For how long, such as 90m or 2d")
        ->type_name("DURATION");
    return command;
  }

  ExitCode order(Verb verb) {
    instruction_.verb = verb;
    return instruct(call_, instruction_, yes_);
  }

  ExitCode schedule() {
    const auto periods = read_file(*downtime_file_, 1U << 19U).and_then(service::parse_downtime_file);
    if (!periods) {
      give_up(fmt::format("{}: {}", *downtime_file_, periods.error()));
      return bad_usage;
    }
    instruction_.periods = *periods;
    return order(Verb::schedule);
  }

  CLI::App app_{"Glidepath asks GlideinWMS Factories for the pilots that an HTCondor pool needs.",
                "glidepath"};
  std::map<std::string, std::function<ExitCode()>> actions_;
  std::set<std::string> configured_;  // The commands that read the configuration file.
  Invocation call_;
  InitOptions init_;
  ImportRequest import_;
  service::Instruction instruction_;
  Question question_;
  std::optional<std::string> downtime_file_;
  bool offline_ = false;
  bool watch_ = false;
  bool all_ = false;
  bool yes_ = false;
  bool cancel_ = false;
};

}  // namespace

ExitCode give_up(std::string_view message) {
  log::complain(log::Level::error, message);
  return runtime_failure;
}

}  // namespace glidepath::cli

int main(int argc, char** argv) {
  namespace cli = glidepath::cli;
  cli::prepare_process();
  try {
    const auto code = cli::CommandLine().execute(argc, argv);
    return std::cout.flush() ? code : cli::give_up("cannot write to standard output");
  } catch (const std::exception& error) {
    return cli::give_up(error.what());
  }
}
