#include "simulation/fake_tools.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <stdexcept>

#include "support/ad_file.hpp"

namespace glidepath::simulation {
namespace {

using namespace std::string_literals;
using process::Exit;

/// Prints as `-pr` does with the given format.
class PrintFormat {
 public:
  explicit PrintFormat(std::string_view format) {
    const auto lines = split(format, "\n");
    const auto quoted = split(lines.front(), "\"");
    cell_end_ = quoted.at(1);
    row_end_ = quoted.back();
    bool in_summary = false;
    for (const auto line : lines) {
      in_summary |= line.starts_with("SUMMARY");
      const auto name = line.substr(line.starts_with(" (") ? 2 : 1);
      if (line.starts_with(' '))
        (in_summary ? summary_ : columns_).push_back(name.substr(0, name.find_first_of(") ")));
    }
  }

  [[nodiscard]] std::string row(const Ad& ad) const {
    return cells(columns_, ad).substr(cell_end_.size()).append(row_end_);
  }
  [[nodiscard]] std::string summary(const Ad& ad) const { return cells(summary_, ad) + '\n'; }

 private:
  [[nodiscard]] std::string cells(const std::vector<std::string_view>& names, const Ad& ad) const {
    std::string text;
    for (const auto name : names) text.append(cell_end_).append(ad[name].literal());
    return text;
  }

  std::string_view cell_end_, row_end_;
  std::vector<std::string_view> columns_, summary_;
};

std::string long_form(const Ad& ad, UnixTime now) {
  std::string text = "[ ";
  for (const auto& [name, value] : ad) {
    // The reader evaluates what it parses by the real clock, so give it the simulated one.
    auto literal = value.literal();
    if (value.string() && literal.contains('\\')) boost::replace_all(literal, "\\n", "\\\\n");
    if (!value.string() && literal.contains('(')) boost::replace_all(literal, "time()", std::to_string(now));
    text.append("'").append(name).append("' = ").append(literal).append("; ");
  }
  return text + "]\n";
}

/// In the new syntax, on the simulated clock, and without what Expression refuses. That is in the part of a
/// screen that the model's ads, which are all constants, do not reach.
std::string as_an_expression(std::string constraint) {
  for (const auto& [from, to] : {std::pair{R"(\)", R"(\\)"},
                                 {R"(\\")", R"(\")"},
                                 {"time()", "SimulatedTime"},
                                 {R"(eval(strcat("true?1:")", R"(size(substr("1", 0) ?: strcat("")"},
                                 {"eval(", "string("},
                                 {"unparse(MY),unparse(TARGET)", "0"}})
    boost::replace_all(constraint, from, to);
  return constraint;
}

std::optional<Exit> refusal(Fault fault) {
  const auto saying = [](const char* message) { return Exit{.code = 1, .errors = message}; };
  switch (fault) {
    case Fault::wrong_token: return saying("AUTHENTICATE:1003:Failed to authenticate with any method");
    case Fault::denied: return saying("SECMAN:2010:Received \"DENIED\" from server");
    case Fault::refused: return saying("CEDAR:6001:Failed to connect");
    case Fault::garbled: return Exit{.output = "[ \x01 garbage"};
    case Fault::empty_reply: return Exit{};
    default: return std::nullopt;
  }
}

}  // namespace

struct FakeTools::Call : process::Command {
  Collector* collector = nullptr;
  Schedd* schedd = nullptr;
  std::vector<Ad> ads{};
  Duration launched_at{};

  [[nodiscard]] Daemon& daemon() const {
    return collector != nullptr ? static_cast<Daemon&>(*collector) : *schedd;
  }
  [[nodiscard]] bool has(std::string_view word) const { return std::ranges::contains(arguments, word); }

  /// Whether it may belong to a read. The query for a missing own ad serves writes too.
  [[nodiscard]] bool is_read() const {
    return schedd != nullptr || (has("condor_status") && !constraint().contains("GlidepathSentAs"));
  }

  [[nodiscard]] Duration longest_silence(Fault fault) const {
    constexpr std::string_view setting = "_CONDOR_QUERY_TIMEOUT=";
    const auto found =
        std::ranges::find_if(environment, [&](const auto& each) { return each.starts_with(setting); });
    if (found == environment.end() || fault != Fault::frozen) return Duration::max();
    return Seconds{parse_integer(std::string_view(*found).substr(setting.size())).value()};
  }

  [[nodiscard]] const std::string& constraint() const {
    return *(std::ranges::find(arguments, "-constraint") + 1);
  }
};

std::unique_ptr<process::Launcher::Child> FakeTools::launch(process::Command command,
                                                            std::function<void(Exit)> on_exit) {
  struct Running : Child {
    std::shared_ptr<int> count;
    std::shared_ptr<bool> alive = std::make_shared<bool>(true);
    explicit Running(std::shared_ptr<int> children) : count(std::move(children)) { ++*count; }
    ~Running() override {
      --*count;
      *alive = false;
    }
  };
  if (std::exchange(crash_next_caller, false)) throw std::runtime_error("a simulated crash");

  const auto call = std::make_shared<Call>(std::move(command));
  for (auto* collectors : {&model_.pool, &model_.factories}) {
    for (auto& each : *collectors) {
      if (call->environment.back() == "_CONDOR_COLLECTOR_HOST=" + each.name) call->collector = &each;
    }
  }
  for (auto& each : model_.schedds) {
    if (call->has('<' + each.name + '>') || call->attachment.starts_with('<' + each.name + '>'))
      call->schedd = &each;
  }
  auto& timeline = model_.timeline;
  call->launched_at = timeline.now();
  const auto fault = fault_at(call->daemon());
  if (call->has("condor_advertise")) {
    call->ads = testing::ads_in(call->input);
    on_write_launched({*call->collector, call->ads, call->launched_at});
  }

  Duration takes =
      milliseconds{timeline.draw(1, fault == Fault::slow ? 3000 : static_cast<int>(longest_call.count()))};
  if (fault == Fault::frozen || (fault == Fault::loses_replies && call->ads.empty())) takes = Duration::max();
  const auto failed_at = last_failure_.find(call->daemon().name);
  const bool is_retry = failed_at != last_failure_.end() && failed_at->second == timeline.now();

  auto child = std::make_unique<Running>(children_);
  progress.after(std::min({takes, call->timeout, call->longest_silence(fault)}),
                 [=, this, alive = child->alive] {
                   // A child that is killed may already have written its ads.
                   const bool acts = takes <= call->timeout && (*alive || model_.timeline.one_in(2));
                   const auto exit = acts ? run(*call) : Exit{.how = Exit::How::timed_out};
                   if (*alive && !exit.succeeded() && !call->daemon().name.starts_with("cm")) {
                     last_failure_[call->daemon().name] = model_.timeline.now();
                     const bool may_be_retried = call->is_read() && exit.errors.contains("Failed to connect");
                     if (is_retry || !may_be_retried) on_failure_reported(call->daemon());
                   }
                   on_exit(exit);
                 });
  return child;
}

void FakeTools::set_link(const std::string& daemon, Fault fault) {
  links_[daemon] = fault;
  if (fault != Fault::none) return;
  links_.erase(daemon);
  while (auto write = unsent_.extract(daemon)) progress.after(milliseconds{1}, std::move(write.mapped()));
}

Fault FakeTools::fault_at(const Daemon& daemon) const {
  const auto link = links_.find(daemon.name);
  return link == links_.end() ? daemon.fault : link->second;
}

Exit FakeTools::run(const Call& call) {
  const auto fault = fault_at(call.daemon());
  if (auto refused = refusal(fault)) return *refused;
  const bool was_cut = fault == Fault::frozen && links_.contains(call.daemon().name);  // Since its launch.
  if ((was_cut || fault == Fault::loses_replies) && !call.has("condor_advertise"))
    return {.how = Exit::How::timed_out};
  if (call.schedd != nullptr) return {.output = queue(call, *call.schedd)};
  if (!call.has("condor_advertise")) return {.output = status(call, *call.collector)};

  auto& collector = *call.collector;
  const auto land_later = [&] { return [this, call, &collector] { advertise(call, collector); }; };
  if (was_cut) {
    unsent_.emplace(collector.name, land_later());
  } else if (fault == Fault::delays_publishes) {
    model_.timeline.after(milliseconds{model_.timeline.draw(1, 25000)}, land_later());
  } else if (fault != Fault::loses_publishes) {
    advertise(call, collector);
  }
  return {};
}

FakeTools::Constraint& FakeTools::parsed(const std::string& constraint) {
  const auto found = constraints_.find(constraint);
  if (found != constraints_.end()) return found->second;
  return constraints_.emplace(constraint, Expression::parse(as_an_expression(constraint)).value())
      .first->second;
}

bool FakeTools::Constraint::selects(const Ad& ad, UnixTime collector_time) {
  const Value now(Count{collector_time});
  const auto value_of = [&](const std::string& name) -> const Value& {
    return name == "SimulatedTime" ? now : ad[name];
  };
  std::string values;
  for (const auto& name : expression.references().own) {
    const auto& value = value_of(name);
    (value.string() ? values.append(1, '"').append(value.string().value_or(""))
                    : values.append(value.literal())) += '\n';
  }
  const auto [verdict, is_new] = verdicts.try_emplace(std::move(values));
  if (!is_new) return verdict->second;
  Ad read;
  for (const auto& name : expression.references().own) {
    if (!value_of(name).is_undefined()) read.set(name, value_of(name));
  }
  return verdict->second = expression.test(read) == Verdict::yes;
}

std::string FakeTools::status(const Call& call, const Collector& collector) {
  const auto now = model_.timeline.unix_time() + collector.skew;
  const Ad own{{"MyType", "Collector"s},
               {"StatsLastUpdateTime", Timeline::epoch + collector.started / Seconds{1} + collector.skew},
               {"StatsLifetime", Count{0}}};
  const auto format = call.input.empty() ? std::nullopt : std::optional<PrintFormat>(call.input);
  auto& constraint = parsed(call.constraint());
  std::string output;
  const auto print = [&](const Ad& ad) {
    if (!constraint.selects(ad, now)) return;
    if (call.has("-xml")) {
      output += "<c>\n</c>\n";
    } else {
      output += format ? format->row(ad) : long_form(ad, now);
    }
  };
  // Most queries are for the collector's own ad, and the rest need not be looked at.
  const auto is_named = [&](const char* word) { return call.constraint().contains(word); };
  if (std::ranges::any_of(std::array{"GlideinMyType", "Scheduler", "Heartbeat"}, is_named) ||
      call.input.contains("LastHeardFrom")) {
    for (const auto& each : collector.ads) print(each.second);
  }
  if (collector.fault != Fault::partial_reply) print(own);
  return call.has("-xml") && collector.fault != Fault::partial_reply ? output + "</classads>\n" : output;
}

std::string FakeTools::queue(const Call& call, const Schedd& schedd) {
  const Count total = schedd.jobs + (schedd.has_odd_job ? 1 : 0);
  Ad summary{{"Jobs", total},
             {"SchedulerJobs", Count{0}},
             {"AllusersJobs", total},
             {"ServerTime", model_.timeline.unix_time()}};
  if (call.has("-totals")) {
    if (schedd.fault == Fault::totals_differ) summary.set("Jobs", total + 5000);
    return long_form(summary, 0);
  }
  if (call.has("-af:V")) return {};  // Every job of the model passes the screen.
  const PrintFormat format(call.input);
  if (call.has("-direct"))
    return format.row({{"Name", schedd.fault == Fault::impostor ? "another"s : schedd.name}});

  if (!call.input.contains("JobStatus")) {
    summary.set("Jobs", Count{0});
    return format.summary(summary);
  }

  if (schedd.fault == Fault::partial_reply) summary.set("Jobs", total + 1);
  Ad job{{"JobStatus", Count{1}}, {"JobUniverse", Count{5}}, {"RequestMemory", Count{2000}}};
  const auto row = format.row(job);
  std::string output;
  for (int i = 0; i < schedd.jobs; ++i) output += row;
  job.set("RequestCpus", Value::Source{"{ 1,2 }"});
  if (schedd.has_odd_job) output += format.row(job);
  return output + format.summary(summary);
}

void FakeTools::advertise(const Call& call, Collector& collector) {
  Write write{collector, call.ads, call.launched_at};
  for (const auto& ad : call.ads) {
    if (ad.text("MyType") != "Query") {
      collector.store(ad, Model::my_identity, model_.timeline.unix_time());
      continue;
    }
    std::erase_if(collector.ads, [&](const auto& each) {
      const bool goes = ad["Name"].is_undefined()
                            ? parsed(ad["Requirements"].literal())
                                  .selects(each.second, model_.timeline.unix_time() + collector.skew)
                            : each.second["Name"] == ad["Name"];
      if (goes) write.erased.push_back(each.second);
      return goes;
    });
  }
  on_write_landed(write);
}

}  // namespace glidepath::simulation
