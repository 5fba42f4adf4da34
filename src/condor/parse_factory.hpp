#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/factory.hpp"
#include "model/row.hpp"

namespace glidepath::condor {

class FactoryAdsBuilder {
 public:
  explicit FactoryAdsBuilder(const config::Factory& factory) : factory_(factory) {}

  /// A whole glidefactory or glidefactoryglobal ad. Passes over others.
  void add_ad(Ad ad);

  /// A glidefactoryclient ad, or a request, in these columns. The first is MyType.
  static const std::vector<std::string>& columns();
  void add_client_row(const Row& row);

  /// Those of the columns that say more than the kind of ad and its sender.
  static AttributeNames of_pilot_counts();
  static AttributeNames of_a_request();

  /// A sender whose ads were passed over, and the key of the configuration that would admit them.
  void add_stranger(std::string sender, std::string_view key) { strangers_.emplace(std::move(sender), key); }

  void warn(Warning warning) { ads_.warnings.push_back(std::move(warning)); }
  FactoryAdsPtr finish() &&;

 private:
  bool comes_from(const std::string& identity, std::string_view key, std::string seen);
  void add_key(const Ad& ad);
  void add_pilot_counts(const Row& row);

  const config::Factory& factory_;
  FactoryAds ads_;
  std::set<std::pair<std::string, std::string_view>> strangers_;  // With the key that would admit each.
};

}  // namespace glidepath::condor
