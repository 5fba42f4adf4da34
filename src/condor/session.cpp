#include "condor/session.hpp"

#include <algorithm>

#include "condor/diagnosis.hpp"

namespace glidepath::condor {
namespace {

/// What one call may print, and so about what its reply costs us in memory.
constexpr std::size_t most_from_a_collector = std::size_t{256} << 20U;
constexpr std::size_t most_from_a_schedd = std::size_t{128} << 20U;

/// A few lines in an ad can evaluate to a string that would fill the host's memory.
constexpr std::size_t most_for_a_tool = std::size_t{2} << 30U;

std::string knob(std::string_view name, std::string_view value) {
  return fmt::format("_CONDOR_{}={}", name, value);
}

/// A server that the authorities do not vouch for is refused, and never remembered as trusted.
config::ToolSettings ssl_settings(const config::Ssl& ssl) {
  return {{"SEC_CLIENT_AUTHENTICATION_METHODS", "SSL"},
          {"AUTH_SSL_CLIENT_CAFILE", ssl.ca_file},
          {"AUTH_SSL_CLIENT_CADIR", ssl.ca_dir},
          {"AUTH_SSL_CLIENT_USE_DEFAULT_CAS", ssl.ca_file.empty() && ssl.ca_dir.empty() ? "true" : "false"},
          {"AUTH_SSL_CLIENT_CERTFILE", ssl.certificate},
          {"AUTH_SSL_CLIENT_KEYFILE", ssl.key},
          {"SSL_SKIP_HOST_CHECK", "false"},
          {"BOOTSTRAP_SSL_SERVER_TRUST", "false"},
          {"BOOTSTRAP_SSL_SERVER_TRUST_PROMPT_USER", "false"},
          {"SEC_KNOWN_HOSTS", "/dev/null"},
          {"SEC_SYSTEM_KNOWN_HOSTS", "/dev/null"}};
}

}  // namespace

Session::Session(const process::Context& context, Path token_dir, Duration timeout,
                 config::ToolSettings settings)
    : context_(context),
      token_dir_(std::move(token_dir)),
      deadline_(context.now().instant + timeout),
      settings_(std::move(settings)) {}

Session Session::for_pool(const process::Context& context, const config::Config& config) {
  Session session(context, config.pool.token_dir, config.safety.query_timeout, config.tool_settings);
  session.ssl_ = config.pool.ssl;
  return session;
}

Session Session::with_time_share(std::size_t parts) const {
  return within(time_left() / static_cast<int>(parts));
}

Session Session::within(Duration limit) const {
  auto session = *this;
  session.deadline_ = std::min(deadline_, now().instant + limit);
  return session;
}

Session Session::bearing_silence_for(Duration limit) const {
  auto session = *this;
  session.longest_silence_ = limit;
  return session;
}

Session Session::writing_only_while(std::function<bool()> may_write) const {
  auto session = *this;
  session.may_write_ = std::move(may_write);
  return session;
}

std::optional<Session> Session::over_ssl() const {
  auto session = *this;
  session.uses_ssl_ = true;
  return ssl_ ? std::optional(std::move(session)) : std::nullopt;
}

process::Command Session::private_command(std::vector<std::string> arguments, bool over_ssl) const {
  const auto left = time_left();
  auto settings = over_ssl && ssl_ ? ssl_settings(*ssl_) : config::ToolSettings{};
  if (longest_silence_) {
    settings["QUERY_TIMEOUT"] = std::to_string(std::max<Count>(*longest_silence_ / Seconds{1}, 1));
    settings["TOOL_TIMEOUT_MULTIPLIER"] = "1";
  }
  // These give way to the above.
  settings.insert(
      {{"USER_CONFIG_FILE", ""},
       {"SEC_CLIENT_AUTHENTICATION", "REQUIRED"},
       {"SEC_CLIENT_AUTHENTICATION_METHODS", "IDTOKENS"},
       {"SEC_CLIENT_INTEGRITY", "REQUIRED"},
       {"SEC_TOKEN_DIRECTORY", token_dir_},
       {"SEC_TOKEN_SYSTEM_DIRECTORY", token_dir_},
       {"SEC_PASSWORD_DIRECTORY", "/nonexistent"},
       {"SEC_TOKEN_POOL_SIGNING_KEY_FILE", "/nonexistent"},
       // As root, a tool would ask a schedd behind CCB to call back to a shared port.
       {"USE_SHARED_PORT", "false"},
       // The tools give up after 20 s of silence. Our deadline should decide.
       {"TOOL_TIMEOUT_MULTIPLIER", std::to_string(std::clamp<Count>(left / Seconds{20} + 1, 1, 1000))}});
  settings.insert(settings_.begin(), settings_.end());
  process::Command command{.arguments = std::move(arguments),
                           .environment = {"CONDOR_CONFIG=ONLY_ENV"},
                           .timeout = left,
                           .output_limit = most_from_a_schedd,
                           .memory_limit = most_for_a_tool};
  for (const auto& [name, value] : settings) command.environment.push_back(knob(name, value));
  return command;
}

process::Command Session::to_collector(const std::string& collector,
                                       std::vector<std::string> arguments) const {
  auto command = private_command(std::move(arguments), false);
  command.output_limit = most_from_a_collector;
  command.environment.push_back(knob("COLLECTOR_HOST", collector));
  return command;
}

// Only an address file reaches a schedd directly and with the protocol that has a summary.
process::Command Session::to_schedd(const ScheddAddress& schedd, std::vector<std::string> arguments) const {
  auto command = private_command(std::move(arguments), uses_ssl_);
  command.attachment = fmt::format("{}\n{}\n{}\n", schedd.sinful, schedd.version, schedd.platform);
  command.environment.push_back(knob("SCHEDD_ADDRESS_FILE", process::Command::attachment_path));
  command.environment.push_back(knob("SCHEDD_SUPER_ADDRESS_FILE", process::Command::attachment_path));
  return command;
}

Task<SourceResult<std::string>> Session::output_of(process::Command command) const {
  const auto tool = command.arguments.front();
  process::Exit exit{.how = process::Exit::How::timed_out};
  if (command.timeout > Duration::zero()) exit = co_await run(context_, std::move(command));
  // A query that warns may have dropped something. condor_advertise is asked to talk, for its causes.
  if (exit.succeeded() && (trim(exit.errors).empty() || tool == "condor_advertise"))
    co_return std::move(exit.output);
  co_return std::unexpected(diagnose(tool, exit, token_dir_, now().unix_time));
}

Task<SourceResult<Ad>> Session::table_of(process::Command command, Table table, RowHandler on_row) const {
  command.arguments.insert(command.arguments.end(), {"-pr", "-"});
  command.input = table.format();
  // The tool drops each ad once it has the row, so its cache of expressions would only cost a quarter of its
  // time.
  command.environment.insert(command.environment.begin(), knob("ENABLE_CLASSAD_CACHING", "false"));
  const auto output = co_await output_of(std::move(command));
  if (!output) co_return std::unexpected(output.error());
  auto summary = table.parse(*output, on_row);
  if (!summary) co_return unproven(summary.error());
  co_return *std::move(summary);
}

Task<SourceResult<>> Session::autoformatted(process::Command command, std::vector<std::string> columns,
                                            RowHandler on_row) const {
  const auto table = Table::autoformatted(std::move(columns));
  std::ranges::move(table.autoformat(), std::back_inserter(command.arguments));
  const auto output = co_await output_of(std::move(command));
  if (!output) co_return std::unexpected(output.error());
  if (const auto parsed = table.parse(*output, on_row); !parsed) co_return unproven(parsed.error());
  co_return {};
}

Task<SourceResult<>> Session::rows(std::string collector, std::string constraint,
                                   std::vector<std::string> columns, RowHandler on_row) const {
  auto command =
      to_collector(collector, {"condor_status", "-any", "-sort", "false", "-constraint", constraint});
  const auto summary = co_await table_of(std::move(command), Table(std::move(columns)), std::move(on_row));
  co_return summary.transform([](const Ad&) {});
}

// Only as XML does condor_status print something for no ads.
Task<SourceResult<std::size_t>> Session::count(std::string collector, std::string constraint,
                                               Among among) const {
  auto command = to_collector(
      collector, {"condor_status", among == Among::collectors ? "-collector" : "-any", "-sort", "false",
                  "-constraint", constraint, "-xml", "-attributes", "AuthenticatedIdentity"});
  const auto output = co_await output_of(std::move(command));
  if (!output) co_return std::unexpected(output.error());
  if (!trim(*output).ends_with("</classads>")) co_return unproven("the reply lacks its end");
  co_return static_cast<std::size_t>(std::ranges::count(split(*output, "\n"), "</c>"));
}

Task<SourceResult<>> Session::sample_jobs(ScheddAddress schedd, std::string constraint,
                                          std::vector<std::string> columns, std::optional<Count> limit,
                                          RowHandler on_row) const {
  auto command =
      to_schedd(schedd, {"condor_q", "-allusers", "-stream-results", "-constraint", std::move(constraint)});
  if (limit) command.arguments.insert(command.arguments.end(), {"-limit", std::to_string(*limit)});
  return autoformatted(std::move(command), std::move(columns), std::move(on_row));
}

Task<SourceResult<>> Session::late_clusters(ScheddAddress schedd, std::string constraint,
                                            std::vector<std::string> columns, RowHandler on_row) const {
  return autoformatted(to_schedd(schedd, {"condor_q", "-allusers", "-factory", "-stream-results",
                                          "-constraint", std::move(constraint)}),
                       std::move(columns), std::move(on_row));
}

Task<SourceResult<std::string>> Session::whole_ads(std::string collector, std::string constraint) const {
  return output_of(to_collector(collector, {"condor_status", "-any", "-sort", "false", "-constraint",
                                            std::move(constraint), "-long:new"}));
}

Task<SourceResult<Ad>> Session::schedd_ad(ScheddAddress schedd) const {
  Ad ad;
  auto command = private_command({"condor_status", "-schedd", "-direct", schedd.sinful}, uses_ssl_);
  const Table table({"Name", "TotalIdleJobs", "MyCurrentTime"});
  const auto summary = co_await table_of(std::move(command), table, [&](const Row& row) {
    ad = {{"Name", row[0]}, {"TotalIdleJobs", row[1]}, {"MyCurrentTime", row[2]}};
  });
  co_return summary.transform([&](const Ad&) { return ad; });
}

Task<SourceResult<Ad>> Session::jobs(ScheddAddress schedd, std::string constraint,
                                     std::vector<std::string> columns, RowHandler on_row) const {
  // Unless it streams, the tool holds all of a reply, however large, before we see any.
  return table_of(
      to_schedd(schedd, {"condor_q", "-allusers", "-stream-results", "-constraint", std::move(constraint)}),
      Table(std::move(columns),
            {"Jobs", "SchedulerJobs", "AllusersJobs", "MyName", "ServerTime", "AllusersIdle",
             "AllusersRunning", "AllusersSchedulerIdle", "AllusersSchedulerRunning"}),
      std::move(on_row));
}

Task<SourceResult<>> Session::job_groups(ScheddAddress schedd, std::string constraint,
                                         std::vector<std::string> columns, std::optional<Count> limit,
                                         RowHandler on_row) const {
  auto command = to_schedd(schedd, {"condor_q", "-allusers", "-stream-results", "-constraint",
                                    std::move(constraint), "-group-by"});
  if (limit) command.arguments.insert(command.arguments.end(), {"-limit", std::to_string(*limit)});
  // A print format would add the job's id to the columns, and so make a group of each job.
  return autoformatted(std::move(command), std::move(columns), std::move(on_row));
}

Task<SourceResult<Ad>> Session::job_totals(ScheddAddress schedd, std::string constraint) const {
  auto command =
      to_schedd(schedd, {"condor_q", "-allusers", "-constraint", constraint, "-totals", "-long:new"});
  const auto output = co_await output_of(std::move(command));
  if (!output) co_return std::unexpected(output.error());
  std::size_t unreadable = 0;
  auto ads = parse_long(*output, unreadable);
  if (ads.size() != 1 || unreadable > 0) co_return unproven("condor_q -totals did not print one summary");
  co_return std::move(ads.front());
}

Task<SourceResult<>> Session::advertise(std::string collector, std::string command, std::string ads) const {
  auto call = to_collector(collector, {"condor_advertise", "-debug", "-tcp", "-multiple", command, "-"});
  call.input = std::move(ads);
  if (may_write_ && !may_write_())
    co_return source_failure(Failure::Kind::timeout, "this instance no longer leads",
                             "see whether its heartbeat fails");
  const auto output = co_await output_of(std::move(call));
  co_return output.transform([](const std::string&) {});
}

Task<SourceResult<std::string>> Session::identity_at(std::string collector) const {
  auto command = to_collector(
      collector, {"condor_ping", "-type", "collector", "-pool", collector, "-long", "ADVERTISE_MASTER"});
  const auto output = co_await output_of(std::move(command));
  if (!output) co_return std::unexpected(output.error());
  constexpr std::string_view prefix = "MyRemoteUserName = ";
  for (const auto line : split(*output, "\n")) {
    if (line.starts_with(prefix))
      co_return std::string(Value::from_literal(line.substr(prefix.size())).string().value_or(""));
  }
  co_return unproven("condor_ping named no identity");
}

}  // namespace glidepath::condor
