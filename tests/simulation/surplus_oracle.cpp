#include "simulation/surplus_oracle.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace glidepath::simulation {

void SurplusOracle::look() {
  const auto now = model_.timeline.now();
  if (!service_.two_groups) two_groups_since_ = now;
  for (const auto& site : model_.sites) {
    for (const auto* name : {"vo.main", "vo.other"}) {
      const auto key = site.entry + '@' + name;
      const auto& ads = model_.factories[site.collector].ads;
      const auto ad = ads.find("glidefactoryclient " + key);
      const auto queued = ad == ads.end() ? std::nullopt : ad->second["GlideinMonitorStatusIdle"].integer();

      auto& client = clients_[key];
      client.queued.push_back(queued);
      if (std::ssize(client.queued) > notice_ / Seconds{1}) client.queued.pop_front();
      if (service_.disturbed) client.may_hold_turn = true;
      if (service_.disturbed || !queued || *queued > client.requested) client.surplus_at = now;
      // A source that failed may be left alone for five intervals, and until it answers no turn ends.
      if (now - client.surplus_at > settings_.settle + 5 * settings_.interval + 2 * notice_)
        client.may_hold_turn = false;
    }
  }
}

void SurplusOracle::fault_began() {
  for (auto& [key, client] : clients_) {
    client.may_hold_turn = true;
    client.surplus_at = model_.timeline.now();
  }
}

void SurplusOracle::request_sent(const Ad& request, const std::string& level) {
  auto& client = clients_[request.text("ReqGlidein") + '@' + request.text("ClientName")];
  client.requested = request["ReqIdleGlideins"].integer().value();
  if (level == "NO") return;
  if (level != "ALL") check_own_surplus(request, client);
  check_turn(request, client);
}

void SurplusOracle::check_own_surplus(const Ad& request, const Client& client) const {
  if (std::ranges::all_of(client.queued, [&](auto queued) { return queued && *queued <= client.requested; }))
    throw Violation(fmt::format("R12: {} removes, and has no surplus", request.text("Name")));

  if (model_.timeline.now() - two_groups_since_ < notice_) return;
  const auto* const sibling = request.text("ClientName") == "vo.main" ? "@vo.other" : "@vo.main";
  const auto fewest = std::ranges::min(clients_.at(request.text("ReqGlidein") + sibling).queued).value_or(0);
  if (request["ReqRemoveExcessMargin"].integer() < fewest) {
    throw Violation(
        fmt::format("R12: the margin of {} does not cover the {} pilots that its sibling has queued",
                    request.text("Name"), fewest));
  }
}

// With so few entries, a budget of 10% is one turn in each settle period.
void SurplusOracle::check_turn(const Ad& request, Client& client) {
  const auto now = model_.timeline.now();
  client.surplus_at = now;
  if (std::exchange(client.may_hold_turn, true) || settings_.budget_percent == 100) return;
  ++turns_judged_;
  if (const auto last = std::exchange(last_turn_, now); last && now - *last < settings_.settle - Seconds{2}) {
    throw Violation(fmt::format("R11: {} began removing {} after another", request.text("Name"),
                                format_duration(now - *last)));
  }
}

}  // namespace glidepath::simulation
