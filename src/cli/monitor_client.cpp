#include "cli/monitor_client.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "base/http/fetch.hpp"
#include "config/load.hpp"

namespace glidepath::cli {
namespace {

constexpr Seconds monitor_patience{120};
constexpr Seconds longest_search{600};
constexpr std::chrono::milliseconds between_questions{250};

bool is_denied(const Path& path, int mode) { return ::access(path.c_str(), mode) != 0 && errno == EACCES; }

bool holds_a_denied_file(const Path& folder) {
  std::error_code error;
  return is_denied(folder, R_OK) ||
         std::ranges::any_of(std::filesystem::directory_iterator(folder, error),
                             [](const Path& file) { return is_denied(file, R_OK); });
}

std::string url_of(const http::Listen& listen) {
  const auto host = listen.address == "0.0.0.0" ? "127.0.0.1"
                    : listen.address == "::"    ? "::1"
                                                : listen.address;
  return host.contains(':') ? fmt::format("http://[{}]:{}", host, listen.port)
                            : fmt::format("http://{}:{}", host, listen.port);
}

/// Those with no value are left out.
std::string query_of(std::initializer_list<std::pair<std::string_view, std::string>> parameters) {
  std::string query;
  for (const auto& [name, value] : parameters) {
    if (value.empty()) continue;
    query += fmt::format("{}{}=", query.empty() ? '?' : '&', name);
    for (const char c : value)
      query +=
          is_name({&c, 1}, "._-") ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return query;
}

Result<Json> ask_monitor(std::string_view url, const std::string& target) try {
  while (url.ends_with('/')) url.remove_suffix(1);
  return http::fetch(fmt::format("{}/api/v1/{}", url, target), monitor_patience).transform(parse_shallow);
} catch (const std::exception&) {
  return fail("{} does not answer as Glidepath's monitor does", url);
}

}  // namespace

std::optional<std::string> url_in_environment() {
  const char* const url = std::getenv("GLIDEPATH_URL");  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  return url != nullptr && *url != '\0' ? std::optional<std::string>(url) : std::nullopt;
}

Result<std::optional<std::string>> url_unless_privileged(const Path& config_file) {
  constexpr std::string_view advice =
      "give the address of the service's monitor with --url or in $GLIDEPATH_URL";
  if (is_denied(config_file, R_OK)) return fail("you may not read {}; {}", config_file.string(), advice);
  const auto loaded = config::load_text_only(config_file);
  if (!loaded || !loaded->config) return std::nullopt;
  const auto& config = *loaded->config;
  const auto socket = config.state_dir / "control.sock";
  if (::access(socket.c_str(), W_OK) == 0) return std::nullopt;
  if (!is_denied(socket, W_OK) && !is_denied(config.state_dir / "state.json", R_OK) &&
      !holds_a_denied_file(config.pool.token_dir))
    return std::nullopt;
  if (config.monitor_listen) return url_of(*config.monitor_listen);
  return fail(
      "you may not read the service's state or tokens, and {} has no monitor.listen; run this as the "
      "service's user, or {}",
      config_file.string(), advice);
}

Result<report::JobsReport> jobs_from_monitor(const std::string& url,
                                             const std::optional<std::string>& owner) {
  return ask_monitor(url, "jobs" + query_of({{"owner", owner.value_or("")}}))
      .and_then(report::jobs_from_json);
}

Result<explain::Answer> answer_from_monitor(const std::string& url, const explain::Question& question) {
  if (!question.is_about_jobs() && !is_name(question.scope.entry, "._-@"))
    return fail("the monitor explains an entry by its name, and takes no pattern");
  const auto target = "explain" + query_of({{"job", question.job ? question.job->text() : ""},
                                            {"owner", question.owner.value_or("")},
                                            {"schedd", question.schedd},
                                            {"group", question.scope.group},
                                            {"entry", question.scope.entry}});
  for (const auto end = Now::from_system().instant + longest_search; Now::from_system().instant < end;) {
    const auto answer = ask_monitor(url, target);
    if (!answer || !answer->contains("pending")) return answer.and_then(explain::answer_from_json);
    std::this_thread::sleep_for(between_questions);
  }
  return fail("the service has not heard from the schedds within {}", format_duration(longest_search));
}

}  // namespace glidepath::cli
