#include "condor/diagnosis.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/jwt.hpp"
#include "base/text.hpp"
#include "condor/token_dir.hpp"

namespace glidepath::condor {
namespace {

using Kind = Failure::Kind;

constexpr std::size_t longest_quote = 300;
constexpr const char* remedy_for_too_large = "let the expressions read fewer or shorter attributes";

/// The line of `text` that holds `mark`, from the mark on.
std::string line_from(std::string_view text, std::string_view mark) {
  text.remove_prefix(text.find(mark));
  return std::string(trim(text.substr(0, std::min(text.find_first_of("\n|"), longest_quote))));
}

/// HTCondor words a wrong and an expired token alike, so look at the tokens themselves.
std::string advice_on_tokens(const Path& folder, UnixTime now) {
  std::optional<UnixTime> last_expiry;
  std::string passed_over;
  for (const auto& file : scan_token_dir(folder)) {
    if (file.tokens.empty() && passed_over.empty())
      passed_over =
          fmt::format(" ({} is not used: {})", printable(file.path.filename().string()), file.problem);
    for (const auto& token : file.tokens) {
      const auto expires = validity_of(token.reveal()).value_or(Validity{}).expires;
      if (expires.value_or(now + 1) > now) {
        return fmt::format(
            "the tokens in {} are refused: get one signed with that daemon's key for its trust domain",
            folder.string());
      }
      last_expiry = std::max(last_expiry, expires);
    }
  }
  if (last_expiry) {
    return fmt::format("the token in {} expired at {}: replace it{}", folder.string(),
                       format_time(*last_expiry), passed_over);
  }
  return fmt::format("there is no readable token in {}: put one there{}", folder.string(), passed_over);
}

Failure timeout(std::string detail) {
  return {Kind::timeout, std::move(detail),
          "see whether the daemon is stopped or overloaded, or raise safety.query_timeout"};
}

Failure from_message(std::string_view tool, const process::Exit& exit, const Path& token_dir, UnixTime now) {
  // condor_ping gives the cause on standard output.
  const auto said = tool == "condor_ping" ? exit.errors + exit.output : exit.errors;
  for (const auto* mark : {"AUTHENTICATE:1003", "AUTHENTICATE:1004", "SECMAN:2002"}) {
    if (said.contains(mark))
      return {Kind::authentication, line_from(said, mark), advice_on_tokens(token_dir, now)};
  }
  if (said.contains("SECMAN:2010")) {
    return {Kind::authorisation, line_from(said, "SECMAN:2010"),
            "allow that identity, and its token's scopes, READ there (and ADVERTISE_MASTER at a Factory)"};
  }
  if (said.contains("SECMAN:2007:Read failure")) return timeout(line_from(said, "SECMAN:2007"));
  for (const auto* mark :
       {"CEDAR:6001", "SECMAN:2011", "SECMAN:2007", "unknown host", "Can't find address", "Failed to connect",
        "failed to make connection", "Failed to fetch ads", "communication error", "failed to send classad",
        "Couldn't contact", "couldn't locate"}) {
    if (said.contains(mark)) {
      return {Kind::connectivity, line_from(said, mark),
              "check the address, the network, and that the daemon is running"};
    }
  }
  const auto words = fmt::format("{}", fmt::join(split(said, " \t\r\n"), " "));
  return unproven(
             fmt::format("{} exited with status {}: {}", tool, exit.code, words.substr(0, longest_quote)))
      .error();
}

}  // namespace

Failure diagnose(std::string_view tool, const process::Exit& exit, const Path& token_dir, UnixTime now) {
  switch (exit.how) {
    case process::Exit::How::timed_out: return timeout(fmt::format("{} did not finish in time", tool));
    case process::Exit::How::too_much_output:
      return {Kind::crashed, fmt::format("{} was stopped, because its reply is too large to hold", tool),
              remedy_for_too_large};
    case process::Exit::How::signalled:
      return {Kind::crashed, fmt::format("{} was killed by signal {}", tool, exit.code),
              "look for a lack of memory"};
    case process::Exit::How::not_started:
      return {Kind::crashed, fmt::format("cannot start {}: {}", tool, exit.errors),
              "install HTCondor's tools, and check this service's limits on processes and files"};
    case process::Exit::How::exited: break;
  }
  return from_message(tool, exit, token_dir, now);
}

std::unexpected<Failure> unproven(std::string detail) {
  return source_failure(Kind::malformed_reply, std::move(detail), "if it persists, read that daemon's log");
}

std::unexpected<Failure> no_own_ad() { return unproven("the reply lacks the collector's own ad"); }

bool was_too_large(const Failure& failure) { return failure.remedy == remedy_for_too_large; }

}  // namespace glidepath::condor
