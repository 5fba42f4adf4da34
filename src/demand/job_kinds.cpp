#include "demand/job_kinds.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <tuple>

#include "demand/job_columns.hpp"

namespace glidepath::demand {
namespace {

/// The columns of one queue that decide a job's kind.
struct Columns : JobColumns {
  std::vector<std::pair<std::string, Column>> for_slot_match;

  Columns(const Queue& queue, const Expression& slot_match) : JobColumns(queue) {
    for (const auto& name : slot_match.references().job)
      for_slot_match.emplace_back(name, queue.column_of(name));
  }
};

struct ClusterOfKind {
  LateCluster cluster;
  std::optional<std::size_t> idle_kind{};  // Its unmaterialised jobs are counted as this kind.
};

class KindGatherer {
 public:
  /// With no `requests`, the jobs' ads are not looked at.
  KindGatherer(const Expression& slot_match, VaryingRequests* requests, std::size_t shapes)
      : slot_match_(slot_match), requests_(requests) {
    places_.reserve(shapes);
    kinds_.reserve(shapes);
  }

  void add(const MatchedJobs& matched, ShapeId shape, const Shape::Part& part) {
    const auto& jobs = *part.jobs;
    const auto& columns = columns_.try_emplace(part.queue, *part.queue, slot_match_).first->second;
    key_.assign(std::to_string(shape));
    for (const auto column : {columns.cpus, columns.memory, columns.gpus, columns.disk})
      append(Columns::cell(jobs, column));
    for (const auto& [name, column] : columns.for_slot_match) append(Columns::cell(jobs, column));
    // The negotiator treats the jobs of one autocluster alike. An AutoClusterId is unique only within its
    // schedd.
    if (const auto autocluster = Columns::cell(jobs, columns.autocluster);
        autocluster != Columns::undefined) {
      append(*part.schedd);
      append(autocluster);
    }

    const auto length = key_.size();
    auto left = part.counts();
    std::optional<std::size_t> most_common;
    std::uint32_t lot = 0;
    for (const auto& [ad, idle] : requests_ != nullptr ? std::span(jobs.ads) : std::span<const JobAd>()) {
      key_.resize(length);
      append(std::to_string(ad->hash()));
      const auto place = add_to_kind(matched, shape, {part, lot++}, columns, ad, left.take(idle));
      if (!most_common) most_common = place;
    }
    key_.resize(length);
    if (!most_common || jobs.idle_in(lot) > 0) {
      const JobKind::Part rest{part, most_common ? std::optional(lot) : std::nullopt};
      const auto place = add_to_kind(matched, shape, rest, columns, nullptr, left);
      if (!most_common) most_common = place;
    }
    note_cluster(part, columns, *most_common);
  }

  std::vector<JobKind> finish() && {
    for (const auto& [name, late] : clusters_) {
      if (late.idle_kind) kinds_[*late.idle_kind].unmaterialized += late.cluster.jobs_to_come();
    }
    // Kinds are large and counting their entries is slow, so small keys are sorted in their place.
    std::vector<std::tuple<std::size_t, double, double, double, std::uint64_t, JobKind*>> order;
    order.reserve(kinds_.size());
    for (auto& kind : kinds_) {
      const auto& request = kind.size.request;
      order.emplace_back(kind.entries->count(), -request.gpus, -request.cpus, -request.memory, kind.id,
                         &kind);
    }
    std::ranges::sort(order);
    std::vector<JobKind> sorted;
    sorted.reserve(order.size());
    for (const auto& key : order) sorted.push_back(std::move(*std::get<JobKind*>(key)));
    return sorted;
  }

 private:
  void append(std::string_view text) { key_.append(1, '\0').append(text); }

  /// To the kind that `key_` names. Returns its place.
  std::size_t add_to_kind(const MatchedJobs& matched, ShapeId shape, const JobKind::Part& part,
                          const Columns& columns, const RawAdPtr& ad, const JobCounts& counts) {
    const auto& jobs = *part.jobs;
    const auto [place, is_new] = places_.try_emplace(key_, kinds_.size());
    auto& kind = is_new ? kinds_.emplace_back() : kinds_[place->second];
    if (is_new) {
      kind.id = stable_hash(key_);
      kind.shape = shape;
      kind.entries = &matched.entries;
      kind.with_down = &matched.with_down;
      kind.ad = ad;
      kind.written = written_job(*part.queue, columns, jobs, ad.get());
      kind.size = ad ? requests_->size_of(kind.written, columns.size_of(jobs)) : columns.size_of(jobs);
      for (const auto& [name, column] : columns.for_slot_match) {
        if (auto value = Value::from_literal(Columns::cell(jobs, column)); !value.is_absent())
          kind.for_slot_match.set(name, std::move(value));
      }
    }
    kind.counts += counts;
    kind.parts.push_back(part);
    return place->second;
  }

  void note_cluster(const Shape::Part& part, const Columns& columns, std::size_t kind) {
    const auto& jobs = *part.jobs;
    const auto fresh = columns.late_cluster_of(jobs);
    if (!fresh) return;
    auto& [cluster, idle_kind] = clusters_.try_emplace({part.queue, fresh->digest}, *fresh).first->second;
    cluster.left = std::min(cluster.left, fresh->left);  // It may fall during a read.
    cluster.room -= static_cast<double>(jobs.counts.idle + jobs.counts.running);
    if (part.counts().idle > 0 && (!idle_kind || kinds_[kind].id < kinds_[*idle_kind].id)) idle_kind = kind;
  }

  const Expression& slot_match_;
  VaryingRequests* requests_;
  std::map<const Queue*, Columns> columns_;
  std::map<std::pair<const Queue*, std::string_view>, ClusterOfKind> clusters_;
  boost::unordered_flat_map<std::string, std::size_t> places_;
  std::vector<JobKind> kinds_;
  std::string key_;  // Kept for its capacity.
};

std::vector<JobKind> gather_kinds(std::span<const MatchedJobs> all, const Expression& slot_match,
                                  VaryingRequests* requests, Count least_idle) {
  std::size_t shapes = 0;
  for (const auto& matched : all) shapes += matched.shapes.size();
  KindGatherer gatherer(slot_match, requests, shapes);
  for (const auto& matched : all) {
    for (const auto& shape : matched.shapes) {
      for (const auto& part : shape.parts) {
        if (part.counts().idle >= least_idle) gatherer.add(matched, shape.id, part);
      }
    }
  }
  return std::move(gatherer).finish();
}

}  // namespace

JobSize size_of(const Queue& queue, const JobShape& jobs) { return JobColumns(queue).size_of(jobs); }

std::vector<JobKind> idle_kinds(const Matching& matching) {
  return gather_kinds(matching.matched, Expression::constant(true), nullptr, 1);
}

std::vector<JobKind> all_kinds(std::span<const MatchedJobs> matched, const config::Sizing& sizing,
                               VaryingRequests& requests) {
  return gather_kinds(matched, sizing.slot_match, sizing.evaluates_requirements() ? &requests : nullptr, 0);
}

}  // namespace glidepath::demand
