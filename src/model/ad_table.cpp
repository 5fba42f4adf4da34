#include "model/ad_table.hpp"

namespace glidepath {

AdTable::AdTable(const Stored& stored) {
  std::vector<RawAttribute> attributes;
  attributes.reserve(stored.attributes.size());
  for (const auto& text : stored.attributes) attributes.push_back(RawAttribute::parse(text).value());
  for (const auto& places : stored.ads) {
    std::vector<RawAttribute> own;
    own.reserve(places.size());
    for (const auto place : places) own.push_back(attributes.at(place));
    ads_.push_back(std::make_shared<RawAd>(std::move(own)));
  }
}

std::uint32_t AdTable::number_of(const RawAdPtr& ad) {
  if (!ad) return 0;
  if (const auto [known, is_new] = places_.try_emplace(ad.get(), stored_.ads.size() + 1); !is_new)
    return known->second;
  auto& places = stored_.ads.emplace_back();
  places.reserve(ad->attributes().size());
  for (const auto& attribute : ad->attributes()) {
    const auto [place, is_new] = places_.try_emplace(attribute.identity(), stored_.attributes.size());
    if (is_new) stored_.attributes.emplace_back(attribute.text());
    places.push_back(place->second);
  }
  return static_cast<std::uint32_t>(stored_.ads.size());
}

}  // namespace glidepath
