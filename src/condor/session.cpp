#include "condor/session.hpp"

#include <algorithm>

#include "condor/diagnosis.hpp"

namespace glidepath::condor {
namespace {

std::string knob(std::string_view name, std::string_view value) {
  return fmt::format("_CONDOR_{}={}", name, value);
}

/// A schedd repeats a group when its reader is slow, and condor_q says so as it drops the copy.
bool warns(std::string_view errors) {
  return std::ranges::any_of(split(errors, "\n"), [](std::string_view line) {
    return !trim(line).empty() && line != "Error: Two results with the same ID.";
  });
}

}  // namespace

Task<Exit> run(const Context& context, Command command) {
  struct Wait : std::suspend_always {
    struct Shared {
      std::coroutine_handle<> waiter;
      Exit exit;
    };
    Shared& shared;
    void await_suspend(std::coroutine_handle<> waiter) const { shared.waiter = waiter; }
  };
  // If this task is cancelled the child is killed, and its exit finds nobody to resume.
  const auto shared = std::make_shared<Wait::Shared>();
  const auto child = context.launcher.launch(std::move(command),
                                             [post = context.post, weak = std::weak_ptr(shared)](Exit exit) {
                                               post([weak, exit = std::move(exit)]() mutable {
                                                 const auto waiting = weak.lock();
                                                 if (!waiting) return;
                                                 waiting->exit = std::move(exit);
                                                 waiting->waiter.resume();
                                               });
                                             });
  co_await Wait{{}, *shared};
  co_return std::move(shared->exit);
}

Session::Session(const Context& context, Path token_dir, Duration timeout)
    : context_(context), token_dir_(std::move(token_dir)), deadline_(context.now().instant + timeout) {}

Session Session::hurried(std::size_t parts) const {
  return {context_, token_dir_, (deadline_ - now().instant) / static_cast<int>(parts)};
}

Command Session::private_command(std::vector<std::string> arguments) const {
  const auto left = deadline_ - now().instant;
  return {.arguments = std::move(arguments),
          .environment = {"CONDOR_CONFIG=ONLY_ENV", knob("USER_CONFIG_FILE", ""),
                          knob("SEC_CLIENT_AUTHENTICATION", "REQUIRED"),
                          knob("SEC_CLIENT_AUTHENTICATION_METHODS", "IDTOKENS"),
                          knob("SEC_CLIENT_INTEGRITY", "REQUIRED"),
                          knob("SEC_TOKEN_DIRECTORY", token_dir_.string()),
                          knob("SEC_TOKEN_SYSTEM_DIRECTORY", token_dir_.string()),
                          knob("SEC_PASSWORD_DIRECTORY", "/nonexistent"),
                          knob("SEC_TOKEN_POOL_SIGNING_KEY_FILE", "/nonexistent"),
                          // The tools give up after 20 s of silence. Our deadline should decide.
                          knob("TOOL_TIMEOUT_MULTIPLIER",
                               std::to_string(std::clamp<Count>(left / Seconds{20} + 1, 1, 1000)))},
          .timeout = left};
}

Command Session::to_collector(const std::string& collector, std::vector<std::string> arguments) const {
  auto command = private_command(std::move(arguments));
  command.environment.push_back(knob("COLLECTOR_HOST", collector));
  return command;
}

// Only an address file reaches a schedd directly and with the protocol that has a summary.
Command Session::to_schedd(const ScheddAddress& schedd, std::vector<std::string> arguments) const {
  auto command = private_command(std::move(arguments));
  command.attachment = fmt::format("{}\n{}\n{}\n", schedd.sinful, schedd.version, schedd.platform);
  command.environment.push_back(knob("SCHEDD_ADDRESS_FILE", Command::attachment_path));
  command.environment.push_back(knob("SCHEDD_SUPER_ADDRESS_FILE", Command::attachment_path));
  return command;
}

Task<Answer<std::string>> Session::output_of(Command command) const {
  const auto tool = command.arguments.front();
  Exit exit{.how = Exit::How::timed_out};
  if (command.timeout > Duration::zero()) exit = co_await run(context_, std::move(command));
  // A query that warns may have dropped something. condor_advertise is asked to talk, for its causes.
  if (exit.succeeded() && (!warns(exit.errors) || tool == "condor_advertise"))
    co_return std::move(exit.output);
  co_return std::unexpected(diagnose(tool, exit, token_dir_, now().unix_time));
}

Task<Answer<Ad>> Session::table_of(Command command, Table table, RowHandler on_row) const {
  command.arguments.insert(command.arguments.end(), {"-pr", "-"});
  command.input = table.format();
  const auto output = co_await output_of(std::move(command));
  if (!output) co_return std::unexpected(output.error());
  auto summary = table.parse(*output, on_row);
  if (!summary) co_return unproven(summary.error());
  co_return *std::move(summary);
}

Task<Answer<>> Session::rows(std::string collector, std::string constraint, std::vector<std::string> columns,
                             RowHandler on_row) const {
  auto command =
      to_collector(collector, {"condor_status", "-any", "-sort", "false", "-constraint", constraint});
  const auto summary = co_await table_of(std::move(command), Table(std::move(columns)), std::move(on_row));
  co_return summary.transform([](const Ad&) {});
}

Task<Answer<std::string>> Session::whole_ads(std::string collector, std::string constraint) const {
  return output_of(
      to_collector(collector, {"condor_status", "-any", "-constraint", std::move(constraint), "-long:new"}));
}

Task<Answer<Ad>> Session::schedd_ad(ScheddAddress schedd) const {
  Ad ad;
  auto command = private_command({"condor_status", "-schedd", "-direct", schedd.sinful});
  const Table table({"Name", "TotalIdleJobs", "MyCurrentTime"});
  const auto summary = co_await table_of(std::move(command), table, [&](const Row& row) {
    ad = {{"Name", row[0]}, {"TotalIdleJobs", row[1]}, {"MyCurrentTime", row[2]}};
  });
  co_return summary.transform([&](const Ad&) { return ad; });
}

Task<Answer<Ad>> Session::jobs(ScheddAddress schedd, std::string constraint, std::vector<std::string> columns,
                               RowHandler on_row) const {
  return table_of(
      to_schedd(schedd, {"condor_q", "-allusers", "-constraint", std::move(constraint)}),
      Table(std::move(columns), {"Jobs", "SchedulerJobs", "AllusersJobs", "MyName", "ServerTime"}),
      std::move(on_row));
}

Task<Answer<>> Session::job_groups(ScheddAddress schedd, std::string constraint,
                                   std::vector<std::string> columns, RowHandler on_row) const {
  // A print format would add the job's id to the columns, and so make a group of each job.
  const auto table = Table::autoformatted(std::move(columns));
  auto command =
      to_schedd(schedd, {"condor_q", "-allusers", "-constraint", std::move(constraint), "-group-by"});
  std::ranges::move(table.autoformat(), std::back_inserter(command.arguments));
  const auto output = co_await output_of(std::move(command));
  if (!output) co_return std::unexpected(output.error());
  if (const auto parsed = table.parse(*output, on_row); !parsed) co_return unproven(parsed.error());
  co_return {};
}

Task<Answer<Ad>> Session::job_totals(ScheddAddress schedd, std::string constraint) const {
  auto command =
      to_schedd(schedd, {"condor_q", "-allusers", "-constraint", constraint, "-totals", "-long:new"});
  const auto output = co_await output_of(std::move(command));
  if (!output) co_return std::unexpected(output.error());
  std::size_t unreadable = 0;
  auto ads = parse_long(*output, unreadable);
  if (ads.size() != 1 || unreadable > 0) co_return unproven("condor_q -totals did not print one summary");
  co_return std::move(ads.front());
}

Task<Answer<>> Session::advertise(std::string collector, std::string command, std::string ads) const {
  auto call = to_collector(collector, {"condor_advertise", "-debug", "-tcp", "-multiple", command, "-"});
  call.input = std::move(ads);
  const auto output = co_await output_of(std::move(call));
  co_return output.transform([](const std::string&) {});
}

Task<Answer<std::string>> Session::identity_at(std::string collector) const {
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
