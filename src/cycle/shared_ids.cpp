#include "cycle/shared_ids.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace glidepath::cycle {
namespace {

/// More than get a request.
constexpr std::size_t most_ids_at_a_place = 32;

std::string digest_of_class(const std::string& security_class) {
  return fmt::format("{:016x}", stable_hash(security_class));
}

/// Null unless some credential still has that class.
const std::string* class_with_digest(const std::string& digest, const config::Config& config) {
  for (const auto& group : config.groups) {
    for (const auto& credential : group.credentials) {
      if (digest_of_class(credential.security_class) == digest) return &credential.security_class;
    }
  }
  return nullptr;
}

}  // namespace

SharedIds::Earlier earlier_ids_to_share(const KnownIds& known, const std::set<std::string>& followed,
                                        const config::Safety& safety) {
  SharedIds::Earlier earlier;
  for (const auto& [where, ids] : known) {
    for (const auto& id : ids) {
      const bool is_earlier = id.use == KnownId::Use::kept || id.use == KnownId::Use::leaking;
      if (!is_earlier || followed.contains(where.second.collector)) continue;
      earlier[{id.id, digest_of_class(id.security_class), id.token_in_3_10_format, id.type, id.id_in_3_10}]
             [where] = id.may_have_queue(safety) ? std::max<Count>(id.queued, 1) : 0;
    }
  }
  return earlier;
}

void adopt_earlier_ids(KnownIds& known, const SharedIds::Earlier& earlier,
                       const std::set<std::string>& followed, const config::Config& config) {
  for (const auto& [key, places] : earlier) {
    const auto* const security_class = class_with_digest(key.class_digest, config);
    if (security_class == nullptr || !is_name(key.id, "")) continue;
    KnownId id{{key.id, *security_class, key.token_in_3_10_format, key.type, {}, key.id_in_3_10}};
    for (const auto& [where, queued] : places) {
      const auto ids = known.find(where);
      if (ids == known.end() || !followed.contains(where.second.collector) ||
          ids->second.size() >= most_ids_at_a_place ||
          std::ranges::any_of(ids->second, [&](const KnownId& each) { return each.is(id); }))
        continue;
      id.queued = queued;
      id.without_queue = queued > 0 ? Seconds{} : config.safety.settle;
      ids->second.push_back(id);
    }
  }
}

void presume_no_predecessor(KnownIds& encoded, const KnownIds& known, bool leader_knows) {
  for (auto& [where, ids] : encoded) {
    if (known.contains(where)) continue;
    std::erase_if(ids, [&](const KnownId& id) { return !leader_knows || id.use > KnownId::Use::current; });
  }
  std::erase_if(encoded, [](const auto& each) { return each.second.empty(); });
}

}  // namespace glidepath::cycle
