#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "base/http/url.hpp"
#include "base/log_format.hpp"
#include "cli/commands.hpp"
#include "cli/config_file.hpp"
#include "cli/import.hpp"
#include "cli/init.hpp"
#include "cli/monitor_client.hpp"
#include "config/load.hpp"
#include "config/tiers.hpp"
#include "daemon/control_protocol.hpp"
#include "daemon/service.hpp"
#include "version.hpp"

namespace glidepath::cli {
namespace {

using Verb = cycle::OperatorCommand::Verb;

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

/// As when `head` has read enough.
bool reader_has_left() {
  pollfd output{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
  return ::poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP)) != 0;
}

ExitCode reload(const Invocation& invocation) {
  const auto message = daemon::request_reload(invocation.state_dir);
  if (!message) return give_up(message.error());
  std::cout << printable(*message) << '\n';
  return success;
}

/// An empty shell variable must not widen a drain, or a question, to everything.
std::string not_empty(const std::string& name) { return name.empty() ? "must not be empty" : ""; }

/// How much of the configuration file a command needs.
enum class Needs : std::uint8_t {
  nothing,
  state_dir,  // So errors in the file do not matter while a service is running.
  text,       // Not the files that it names, which may yet appear.
  all,
  all_and_warnings,
};

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "glidepath " GLIDEPATH_VERSION);
    app_.footer("Exit status: 0 on success, 1 on a failure at run time, 2 on bad usage or configuration.");

    add_init();
    add("run", "Run the service in the foreground; SIGHUP reloads and SIGTERM stops", Needs::text,
        [this] { return run(call_); })
        ->add_option_function<std::string>(
            "--log-format",
            [](const std::string& name) { log::use(name == "json" ? log::Format::json : log::Format::text); },
            "Write the log as lines of text (the default) or of JSON")
        ->check(CLI::IsMember({"text", "json"}));
    add("reload", "Have the running service load its configuration again; fails if it refuses the file",
        Needs::state_dir, [this] { return reload(call_); });
    add_plan();
    with_json(add("check", "Validate the configuration, then try each source, identity and credential",
                  Needs::all_and_warnings, [this] { return check(call_, offline_); }))
        ->add_flag("--offline", offline_, "Validate the file only");
    add_status();
    add_jobs();
    add_report();
    with_json(add("stage", "Build the folder that pilots download", Needs::all,
                  [this] { return build_stage(call_); }));

    auto* comparing = with_json(
        add("compare", "Show a live Python Frontend's requests beside ours, publishing nothing",
            Needs::all_and_warnings, [this] { return compare_with_python(call_, watch_, order_.duration); }));
    add_policy(comparing,
               "Size every group's requests by this policy; default classic, whatever the file says",
               call_.policy);
    comparing->add_flag("--watch", watch_, "Compare once each interval, and sum up the agreement at the end");
    with_duration(comparing)->get_option("--for")->needs("--watch");

    add_orders();
    add_budget();
    add("handover", "Make the other instance of `ha` lead, after proving that it can; run it on the leader",
        Needs::state_dir, [this] { return hand_over(call_); });
    add_explain_and_replay();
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

    const auto name = app_.get_subcommands().front()->get_name();
    if (name == "run") log::never_wait();
    const auto& [needs, action] = actions_.at(name);
    const auto& command = *app_.get_subcommands().front();
    const bool may_ask_monitor = command.get_option_no_throw("--url") != nullptr;
    if (const auto chosen = may_ask_monitor ? choose_monitor(command) : Result<>(); !chosen)
      return give_up(chosen.error());
    const auto loaded = needs == Needs::nothing || call_.url ? success : load_configuration(needs);
    if (std::error_code error; loaded != success && may_ask_monitor && !exists(call_.config_file, error))
      warn("to ask a service on another host, give its monitor's address with --url or in $GLIDEPATH_URL");
    return loaded == success ? action() : loaded;
  }

 private:
  struct Action {
    Needs needs;
    std::function<ExitCode()> run;
  };

  /// A flag goes before the environment, and that before the default file.
  Result<> choose_monitor(const CLI::App& command) {
    if (!call_.url && command.count("--config") == 0 && !question_.record) call_.url = url_in_environment();
    if (call_.url) return {};
    return url_unless_privileged(call_.config_file).transform([&](auto url) { call_.url = std::move(url); });
  }

  ExitCode load_configuration(Needs needs) {
    const auto read = needs == Needs::state_dir || needs == Needs::text
                          ? config::load_text_only(call_.config_file)
                          : config::load(call_.config_file);
    // systemd never retries exit status 2, and the file may lie on a mount that comes up late.
    if (!read && needs == Needs::text) return give_up(read.error());
    const auto loaded = read ? *read : config::Loaded{nullptr, {read.error()}, {}};
    call_.config =
        loaded.config && call_.policy ? under_policy(*loaded.config, *call_.policy) : loaded.config;
    call_.state_dir = loaded.config ? loaded.config->state_dir : state_dir_despite_errors(call_.config_file);
    // A mistyped path must not reach some other service through the default state_dir.
    if (std::error_code error; !loaded.config && needs == Needs::state_dir &&
                               is_regular_file(call_.config_file, error) &&
                               daemon::service_is_running(call_.state_dir)) {
      warn(fmt::format("the configuration has errors, which the running service has not loaded: {}",
                       loaded.errors.front()));
      return success;
    }
    if (loaded.config && needs == Needs::state_dir) {
      if (const auto found = find_staged_files(call_.config_file, *loaded.config); !found)
        warn("the configuration has errors, which would stop a start or a reload: " + found.error());
    }
    for (const auto& error : loaded.errors) log::complain(log::Level::error, error);
    if (needs == Needs::all_and_warnings) std::ranges::for_each(loaded.warnings, warn);
    return loaded.config ? success : bad_usage;
  }

  CLI::App* add(const std::string& name, const std::string& description, Needs needs,
                std::function<ExitCode()> action) {
    actions_[name] = {needs, std::move(action)};
    auto* command = app_.add_subcommand(name, description);
    if (needs == Needs::nothing) return command;
    command
        ->add_option(
            "-c,--config", call_.config_file,
            "The configuration file; default $GLIDEPATH_CONFIG, or else /etc/glidepath/glidepath.yaml")
        ->type_name("FILE");
    return command;
  }

  static void add_policy(CLI::App* command, const std::string& description, auto& chosen) {
    add_choice(command, "--policy", description, chosen, all_values<config::Policy>);
  }

  template <NamedEnum Value, std::size_t Size>
  static void add_choice(CLI::App* command, const std::string& option, const std::string& description,
                         auto& chosen, const std::array<Value, Size>& choices) {
    std::map<std::string, Value> values;
    for (const auto value : choices) values.emplace(to_string(value), value);
    command
        ->add_option_function<std::string>(
            option, [&chosen, values](const std::string& name) { chosen = values.at(name); }, description)
        ->check(CLI::IsMember(values));
  }

  void add_plan() {
    auto* command = with_json(add("plan", "Show what one cycle would request, publishing and storing nothing",
                                  Needs::all_and_warnings, [this] { return plan(call_, plan_); }));
    add_policy(command, "Size every group's requests by this policy", call_.policy);
    auto* diff = command->add_flag("--diff", plan_.diff,
                                   "Show only what this file would change against the running service");
    add_duration(command, "--since", "Put the file to the cycles recorded in this time too, such as 24h",
                 plan_.since);
    command->get_option("--since")->needs(diff);
    command->add_flag("--all", plan_.all, "Cut no list of changes short")->needs(diff);
  }

  void add_status() {
    auto* command = with_scope(with_json(add(
        "status", "Show what is wrong with the running service, and its totals", Needs::state_dir, [this] {
          rows_.scope = order_.scope;
          return status(call_, rows_);
        })));
    command->add_flag("--problems", rows_.problems, "Only the entries that have a problem");
    command->add_flag("--all", rows_.all, "Every source and entry, and no list cut short");
  }

  void add_jobs() {
    auto* command =
        with_json(add("jobs", "Show the waiting jobs by verdict: which get pilots, which do not, and why",
                      Needs::state_dir, [this] { return list_jobs(call_, jobs_); }));
    command->add_option("--owner", jobs_.owner, "Only this user's jobs")->type_name("USER")->check(not_empty);
    command->add_flag("--all", jobs_.all, "Every owner and cause");
    add_url(command);
  }

  void add_report() {
    using By = accounting::UsageQuestion::By;
    auto* command = with_scope(
        with_json(add("report", "Show the core-hours that were used and wasted, and how long jobs waited",
                      Needs::state_dir, [this] {
                        usage_.scope = order_.scope;
                        return report_usage(call_, usage_, csv_);
                      })));
    command->remove_option(command->get_option("--entry"));
    add_period(command);
    add_choice(command, "--by",
               "One row for each site, group, tier, owner or project, or for each day or hour of a group",
               usage_.by,
               std::array{By::site, By::group, By::day, By::hour, By::tier, By::owner, By::project});
    command->add_flag("--csv", csv_, "Print CSV")->excludes("--json");
  }

  void add_period(CLI::App* command) {
    using accounting::TimeRange;
    const auto add_time = [&](const std::string& flag, const std::string& description, auto use) {
      const auto store = [flag, use](const std::string& text) {
        const auto range = accounting::parse_when(text, Now::from_system().unix_time);
        if (!range) throw CLI::ValidationError(flag, range.error());
        use(*range);
      };
      return command->add_option_function<std::string>(flag, store, description)->type_name("WHEN");
    };
    add_time("--since",
             "How far back, or from the start of 2030-01, 2030-01-31 or 2030-01-31T08:00 in UTC; default 7d",
             [this](TimeRange range) { usage_.since = range.from; });
    add_time("--until", "Likewise, and a month or a day is included whole; default now",
             [this](TimeRange range) { usage_.until = range.until; });
    add_time("--month", "One calendar month in UTC, such as 2030-01",
             [this](TimeRange range) {
               if (range != accounting::span_around(range.from, accounting::Span::month))
                 throw CLI::ValidationError("--month", "must be a month, such as 2030-01");
               std::tie(usage_.since, usage_.until) = std::pair(range.from, range.until);
             })
        ->type_name("MONTH")
        ->excludes("--since", "--until");
  }

  void add_orders() {
    auto* down = add("down", "Stop requesting pilots", Needs::state_dir,
                     [this] { return downtime_file_ ? schedule() : order(Verb::down); });
    with_duration(with_scope(down))
        ->add_option("--from", downtime_file_, "Take the periods from a GlideinWMS downtime file")
        ->type_name("FILE")
        ->excludes("--for");
    down->add_option("--reason", order_.reason, "Why, for whoever reads the status")
        ->type_name("TEXT")
        ->check([](const std::string& text) {
          return text.size() <= 500 && is_plain_text(text) ? "" : "must be one line of at most 500 bytes";
        });
    with_scope(add("up", "End a downtime", Needs::state_dir, [this] { return order(Verb::up); }));

    auto* drain =
        with_scope(add("drain", "Remove queued pilots on purpose, and request no more until all are gone",
                       Needs::state_dir, [this] {
                         if (cancel_) return order(Verb::cancel_drain);
                         return order(all_ ? Verb::drain_all : Verb::drain);
                       }));
    with_duration(drain);
    drain->add_flag("--all", all_, "Remove running pilots too, which kills their jobs");
    drain->add_flag("-y,--yes", yes_, "Do not ask first");
    drain->add_flag("--cancel", cancel_, "End a drain")->excludes("--all", "--for");

    auto* ignore =
        with_duration(add("ignore", "Let removal go on for a time although one source is failing",
                          Needs::state_dir, [this] { return order(cancel_ ? Verb::heed : Verb::ignore); }));
    ignore->add_option("SOURCE", order_.source, "A schedd's name, or a Factory's collector")->required();
    using Kind = SourceId::Kind;
    add_choice(ignore, "--kind", "Which is meant, if a schedd and a Factory's collector share the name",
               order_.kind, std::array{Kind::schedd, Kind::factory});
    ignore->add_flag("--cancel", cancel_, "Stop ignoring it")->excludes("--for");
    ignore->callback([this] {
      if (!cancel_ && !order_.duration) throw CLI::RequiredError("--for");
    });
  }

  void add_budget() {
    auto* command = add("budget", "Say what a tier's budget has spent, after its ledger was lost or is wrong",
                        Needs::state_dir, [this] { return order(Verb::budget); });
    command->add_option("TIER", order_.tier, "The tier's name")->required();
    const auto store = [this](const std::string& text) {
      const auto spent = config::parse_amount(text);
      if (!spent) throw CLI::ValidationError("--spent", spent.error());
      order_.spent = *spent;
    };
    command->add_option_function<std::string>("--spent", store, "What the current period has cost until now")
        ->type_name("N")
        ->required();
  }

  void add_explain_and_replay() {
    auto* why = with_scope(with_json(
        add("explain", "Say why jobs wait, or how an entry's request came about", Needs::all, [this] {
          question_.scope = order_.scope;
          return explain(call_, question_);
        })));
    why->remove_option(why->get_option("--site"));
    why->get_option("--entry")->description(
        "Explain this entry's requests; with --job or --owner, show only this entry");
    const auto store_job = [this](const std::string& text) {
      const auto selection = JobSelection::parse(text);
      if (!selection) throw CLI::ValidationError("--job", selection.error());
      question_.job = *selection;
    };
    why->add_option_function<std::string>("--job", store_job, "Explain this job, or all of this cluster")
        ->type_name("ID");
    why->add_option("--owner", question_.owner, "Explain this user's jobs")
        ->type_name("USER")
        ->check(not_empty)
        ->excludes("--job");
    why->add_option("--schedd", question_.schedd, "Look for the jobs on this schedd only")->type_name("NAME");
    why->add_flag("--all", question_.all, "List every entry, and not one line for each reason");
    why->add_option("--record", question_.record, "Explain this recorded cycle, and not the latest")
        ->type_name("N")
        ->excludes(add_url(why));
    why->callback([this] {
      if (question_.is_about_jobs()) return;
      if (question_.all || !question_.schedd.empty()) throw CLI::RequiredError("--job or --owner");
      if (order_.scope.entry.empty()) throw CLI::RequiredError("--job or --entry or --owner");
    });

    with_json(add("replay", "List the recorded cycles, or recompute one and compare the result",
                  Needs::state_dir, [this] { return replay(call_, question_.record); }))
        ->add_option("RECORD", question_.record, "The number of the record to recompute");
  }

  void add_import() {
    auto* convert = add("import", "Print a GlideinWMS frontend.xml as a configuration for Glidepath",
                        Needs::nothing, [this] { return import_file(import_); });
    convert->add_option("FRONTEND.XML", import_.file, "The file, or - for standard input")->required();
    convert->add_option("SLAVE.XML", import_.other_file,
                        "Its slave's file, if it has one; the two become `ha`");
    convert->add_option("--instances", import_.instances, "The two hosts that are to run it, for `ha`")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("MASTER,SLAVE");
    convert->add_option("--release", import_.release, "The Frontend's release, if the file does not show it")
        ->check(CLI::IsMember({"3.10", "3.11"}));
    convert->add_flag("--plain", import_.plain, "Write common idioms in `match` plainly, and not exactly");
    add_policy(convert,
               "How the file sizes requests; default packing, and classic keeps the Frontend's numbers",
               import_.policy);
    convert->add_option("--home", import_.home, "The home of the Frontend's user, with its keys and tokens")
        ->type_name("DIR");
  }

  void add_init() {
    auto* command = add("init", "Write a starting configuration from this host's HTCondor settings",
                        Needs::nothing, [this] { return init(init_); });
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

  CLI::Option* add_url(CLI::App* command) {
    return command
        ->add_option("--url", call_.url,
                     "Ask the service's monitor, which needs no configuration; default $GLIDEPATH_URL")
        ->type_name("URL")
        ->check([](const std::string& url) { return http::Url::parse(url).error_or(""); });
  }

  CLI::App* with_json(CLI::App* command) {
    command->add_flag("--json", call_.json, "Print JSON");
    return command;
  }

  CLI::App* with_scope(CLI::App* command) {
    command->add_option("--group", order_.scope.group, "Only this group")
        ->type_name("NAME")
        ->check(not_empty);
    command
        ->add_option("--entry", order_.scope.entry,
                     "Only this entry, or those that fit a pattern such as 'CMS*'")
        ->type_name("NAME")
        ->check(not_empty);
    command->add_option("--site", order_.scope.site, "Only this GLIDEIN_Site, or those that fit a pattern")
        ->type_name("NAME")
        ->check(not_empty);
    return command;
  }

  static void add_duration(CLI::App* command, const std::string& flag, const std::string& description,
                           auto& target) {
    const auto store = [flag, &target](const std::string& text) {
      const auto duration = parse_duration(text);
      if (!duration) throw CLI::ValidationError(flag, duration.error());
      target = *duration;
    };
    command->add_option_function<std::string>(flag, store, description)->type_name("DURATION");
  }

  CLI::App* with_duration(CLI::App* command) {
    add_duration(command, "--for", "For how long, such as 90m or 2d", order_.duration);
    return command;
  }

  ExitCode order(Verb verb) {
    order_.verb = verb;
    return give_order(call_, order_, yes_);
  }

  ExitCode schedule() {
    const auto periods = read_file(*downtime_file_, 1U << 19U).and_then(cycle::parse_downtime_file);
    if (!periods) {
      give_up(fmt::format("{}: {}", *downtime_file_, periods.error()));
      return bad_usage;
    }
    order_.periods = *periods;
    return order(Verb::schedule);
  }

  CLI::App app_{"Glidepath asks GlideinWMS Factories for the pilots that an HTCondor pool needs.",
                "glidepath"};
  std::map<std::string, Action> actions_;
  Invocation call_{.config_file = default_config_file(), .config = nullptr, .state_dir = {}};
  PlanQuestion plan_;
  RowFilter rows_;
  JobsQuestion jobs_;
  accounting::UsageQuestion usage_;
  bool csv_ = false;
  InitOptions init_;
  ImportRequest import_;
  cycle::OperatorCommand order_;
  Question question_;
  std::optional<std::string> downtime_file_;
  bool offline_ = false;
  bool watch_ = false;
  bool all_ = false;
  bool yes_ = false;
  bool cancel_ = false;
};

}  // namespace

ExitCode run(const Invocation& invocation) {
  const auto served = daemon::serve(invocation.config_file, invocation.config);
  return served ? success : give_up(served.error());
}

}  // namespace glidepath::cli

int main(int argc, char** argv) {
  namespace cli = glidepath::cli;
  cli::prepare_process();
  try {
    const auto code = cli::CommandLine().execute(argc, argv);
    return std::cout.flush() || cli::reader_has_left() ? code
                                                       : cli::give_up("cannot write to standard output");
  } catch (const std::exception& error) {
    return cli::give_up(error.what());
  }
}
