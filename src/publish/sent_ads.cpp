#include "publish/sent_ads.hpp"

#include <algorithm>
#include <ranges>

namespace glidepath::publish {
namespace {

using namespace std::chrono_literals;

// At the default interval, this keeps HTCondor's default lifetime.
constexpr Count cycles_to_refresh = 8;
constexpr Count cycles_to_expire = 15;
constexpr Duration usual_interval = 1min;

}  // namespace

RefreshSchedule::RefreshSchedule(Duration interval)
    : cycles(std::clamp<Count>(cycles_to_refresh * usual_interval / interval, 1, cycles_to_refresh)),
      longest(cycles * interval) {
  if (cycles > 1)
    lifetime = std::chrono::ceil<Seconds>(cycles_to_expire * std::min(interval, usual_interval));
}

bool SentAds::holds(const AdVersion& version) const {
  const auto found = ads_.find(version.name);
  return found != ads_.end() && found->second.digest == version.digest;
}

void SentAds::forget_due(const RefreshSchedule& schedule, Instant now) {
  if (std::exchange(schedule_, schedule) != schedule) ads_.clear();  // They state another lifetime.
  const auto share = (std::ssize(ads_) + schedule.cycles - 1) / schedule.cycles;
  std::vector<std::pair<Instant, const std::string*>> by_age;
  by_age.reserve(ads_.size());
  for (const auto& [name, sent] : ads_) by_age.emplace_back(sent.at, &name);
  std::ranges::nth_element(by_age, by_age.begin() + share, {},
                           [](const auto& each) { return std::tie(each.first, *each.second); });
  for (const auto& [at, name] : by_age | std::views::take(share)) ads_.erase(ads_.find(*name));
  // Cycles may have been slow, or missed.
  std::erase_if(ads_, [&](const auto& each) { return now - each.second.at >= schedule.longest; });
}

void SentAds::replace(std::vector<AdText>& ads, const std::string& publication, Instant now) {
  SentAds earlier{std::move(*this)};
  ads_ = decltype(ads_)(ads.size());
  std::vector<AdText> due;
  for (auto& ad : ads) {
    const auto& [name, digest] = ad.version;
    if (contains(name)) continue;  // A collector keeps only one of a name.
    if (earlier.holds(ad.version)) {
      ads_.insert(earlier.ads_.extract(name)).position->second.confirmed = false;
    } else {
      ads_.emplace(name, Sent{digest, publication, now});
      due.push_back(std::move(ad));
    }
  }
  ads = std::move(due);
}

bool SentAds::confirm(const std::string& name, std::string_view publication) {
  const auto found = ads_.find(name);
  return found != ads_.end() && found->second.publication == publication &&
         !std::exchange(found->second.confirmed, true);
}

std::size_t SentAds::forget_unconfirmed() {
  return std::erase_if(ads_, [](const auto& each) { return !each.second.confirmed; });
}

}  // namespace glidepath::publish
