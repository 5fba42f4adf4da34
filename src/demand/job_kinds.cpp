#include "demand/job_kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <tuple>

namespace glidepath::demand {
namespace {

/// The columns of one queue that tell its jobs' kinds. One that it was read without is undefined.
struct Columns {
  using Column = std::optional<std::size_t>;

  Column cpus, memory, gpus, disk, autocluster, digest, submitted, materialized, most_at_once, paused;
  std::vector<std::pair<std::string, Column>> for_slot_match;

  Columns(const Queue& queue, const Expression& slot_match)
      : cpus(queue.column_of("RequestCpus")),
        memory(queue.column_of("RequestMemory")),
        gpus(queue.column_of("RequestGPUs")),
        disk(queue.column_of("RequestDisk")),
        autocluster(queue.column_of("AutoClusterId")),
        digest(queue.column_of("JobMaterializeDigestFile")),
        submitted(queue.column_of("TotalSubmitProcs")),
        materialized(queue.column_of("JobMaterializeNextProcId")),
        most_at_once(queue.column_of("JobMaterializeLimit")),
        paused(queue.column_of("JobMaterializePaused")) {
    for (const auto& name : slot_match.references().job)
      for_slot_match.emplace_back(name, queue.column_of(name));
  }
};

constexpr std::string_view undefined = "undefined";

std::string_view cell(const JobShape& jobs, Columns::Column column) {
  return column ? std::string_view(jobs.cells[*column]) : undefined;
}

/// A request that is no number depends on the slot, and so rules none out.
double amount(const JobShape& jobs, Columns::Column column, double otherwise = 0) {
  return std::clamp(Value::from_literal(cell(jobs, column)).number().value_or(otherwise), 0.0, 1e15);
}

JobSize size_of(const JobShape& jobs, const Columns& columns) {
  return {.request = {.cpus = std::max(std::ceil(amount(jobs, columns.cpus)), 1.0),
                      .memory = amount(jobs, columns.memory),
                      .gpus = std::ceil(amount(jobs, columns.gpus)),
                      .disk = amount(jobs, columns.disk)},
          // condor_submit always sets it, so it has no value only where it reads TARGET.
          .whole_slot = cell(jobs, columns.cpus) == undefined};
}

/// A cluster whose schedd makes its jobs a few at a time. Each of them repeats the cluster's figures.
struct LateCluster {
  double left = 0;
  double room = 0;  // Under max_materialize.
  std::optional<std::size_t> idle_kind{};
};

class Gatherer {
 public:
  Gatherer(const Expression& slot_match, std::size_t shapes) : slot_match_(slot_match) {
    places_.reserve(shapes);
    kinds_.reserve(shapes);
  }

  void add(const EntrySet& entries, ShapeId shape, const Shape::Part& part) {
    const auto& jobs = *part.jobs;
    const auto& columns = columns_.try_emplace(part.queue, *part.queue, slot_match_).first->second;
    key_.assign(std::to_string(shape));
    for (const auto column : {columns.cpus, columns.memory, columns.gpus, columns.disk})
      append(cell(jobs, column));
    for (const auto& [name, column] : columns.for_slot_match) append(cell(jobs, column));
    // An autocluster stands for the jobs' Requirements, and its number holds within one schedd.
    if (const auto autocluster = cell(jobs, columns.autocluster); autocluster != undefined) {
      append(*part.schedd);
      append(autocluster);
    }

    const auto [place, is_new] = places_.try_emplace(key_, kinds_.size());
    auto& kind = is_new ? kinds_.emplace_back() : kinds_[place->second];
    if (is_new) {
      kind.id = stable_hash(key_);
      kind.shape = shape;
      kind.entries = &entries;
      kind.size = size_of(jobs, columns);
      for (const auto& [name, column] : columns.for_slot_match) {
        if (auto value = Value::from_literal(cell(jobs, column)); !value.is_absent())
          kind.for_slot_match.set(name, std::move(value));
      }
    }
    kind.counts += part.counts();
    kind.parts.push_back(part);
    note_cluster(part, columns, place->second);
  }

  std::vector<JobKind> finish() && {
    for (const auto& [name, cluster] : clusters_) {
      if (cluster.idle_kind)
        kinds_[*cluster.idle_kind].unmaterialized +=
            static_cast<Count>(std::clamp(std::min(cluster.left, cluster.room), 0.0, 1e9));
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

  void note_cluster(const Shape::Part& part, const Columns& columns, std::size_t kind) {
    const auto& jobs = *part.jobs;
    const auto digest = cell(jobs, columns.digest);
    if (digest == undefined || amount(jobs, columns.paused) > 0) return;
    const LateCluster fresh{.left = amount(jobs, columns.submitted) - amount(jobs, columns.materialized),
                            .room = amount(jobs, columns.most_at_once, 1e9)};
    auto& cluster = clusters_.try_emplace({part.queue, digest}, fresh).first->second;
    cluster.left = std::min(cluster.left, fresh.left);  // It may fall during a read.
    cluster.room -= static_cast<double>(jobs.counts.idle + jobs.counts.running);
    if (part.counts().idle > 0 && (!cluster.idle_kind || kinds_[kind].id < kinds_[*cluster.idle_kind].id))
      cluster.idle_kind = kind;
  }

  const Expression& slot_match_;
  std::map<const Queue*, Columns> columns_;
  std::map<std::pair<const Queue*, std::string_view>, LateCluster> clusters_;
  boost::unordered_flat_map<std::string, std::size_t> places_;
  std::vector<JobKind> kinds_;
  std::string key_;  // Kept for its capacity.
};

}  // namespace

JobSize size_of(const Queue& queue, const JobShape& jobs) {
  return size_of(jobs, Columns(queue, Expression::constant(true)));
}

std::vector<JobKind> gather_kinds(const Matching& matching, const Expression& slot_match,
                                  Including including) {
  Gatherer gatherer(slot_match, matching.shapes.size());
  for (const auto& [entries, shapes] : matching.matched) {
    for (const auto& shape : shapes) {
      for (const auto& part : shape.parts) {
        if (including == Including::all_jobs || part.counts().idle > 0) gatherer.add(entries, shape.id, part);
      }
    }
  }
  return std::move(gatherer).finish();
}

}  // namespace glidepath::demand
