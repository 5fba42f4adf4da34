#include <fcntl.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/import.hpp"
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

    add("run", "Run the service in the foreground; SIGHUP reloads and SIGTERM stops",
        [this] { return run(call_); });
    with_json(add("plan", "Show what one cycle would request, publishing and storing nothing",
                  [this] { return plan(call_); }));
    with_json(add("check", "Validate the configuration, then try each source, identity and credential",
                  [this] { return check(call_, offline_); }))
        ->add_flag("--offline", offline_, "Validate the file only");
    with_json(add("status", "Show the running service's gate, sources and entries",
                  [this] { return status(call_); }));
    with_json(add("stage", "Build the folder that pilots download", [this] { return build_stage(call_); }));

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

    auto* convert =
        add_unconfigured("import", "Print a GlideinWMS frontend.xml as a configuration for Glidepath",
                         [this] { return import_file(import_); });
    convert->add_option("FRONTEND.XML", import_.file, "The file, or - for standard input")->required();
    convert->add_option("--release", import_.release, "The Frontend's release, if the file does not show it")
        ->check(CLI::IsMember({"3.10", "3.11"}));
    convert->add_option("--home", import_.home, "The home of the Frontend's user, with its keys and tokens")
        ->type_name("DIR");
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
    for (const auto& error : loaded.errors) std::cerr << "error: " << error << '\n';
    if (command == "run" || command == "plan" || command == "check") {
      for (const auto& warning : loaded.warnings) std::cerr << "warning: " << warning << '\n';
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
  ImportRequest import_;
  service::Instruction instruction_;
  std::optional<std::string> downtime_file_;
  bool offline_ = false;
  bool all_ = false;
  bool yes_ = false;
  bool cancel_ = false;
};

}  // namespace

ExitCode give_up(std::string_view message) {
  std::cerr << "error: " << printable(message) << '\n';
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
