#pragma once

#include "condor/job_ads.hpp"
#include "condor/job_set.hpp"
#include "condor/session.hpp"
#include "condor/slot_ads.hpp"
#include "config/load.hpp"
#include "model/factory.hpp"
#include "model/job_selection.hpp"
#include "model/pool.hpp"
#include "model/queue.hpp"

/// Whole reads of each kind of source. HTCondor's tools can exit 0 with an empty or partial answer,
/// so each read returns a snapshot only with a proof that it is complete. docs/internals/reads.md has the
/// proofs.
namespace glidepath::condor {

/// What earlier reads have learnt about the pool.
struct PoolMemory {
  std::size_t preferred = 0;                // The member of the HA set to ask first.
  std::map<std::string, UnixTime> started;  // When each member started, by its own clock.
  SlotAds slot_ads;
};

/// Asks the collectors of the HA set in turn. One that has just restarted may lack ads, so its answer is used
/// only if no other answers.
Task<SourceResult<PoolPtr>> read_pool(Session session, config::ConfigPtr config, PoolMemory& memory);

/// How the next reads of a long queue use `condor_q -group-by`, by what the last ones cost.
struct Grouping {
  int reads_without = 0;  // How many of the next reads list every job.
  int reads_by_age = 1;   // How many group by ranges of age, before one tries EnteredCurrentStatus.
  bool has_begun = false;
};

/// What earlier reads have learnt about one schedd.
struct ScheddMemory {
  Grouping grouping;
  bool expects_odd_jobs = true;  // Look first for jobs that the screen keeps out. A wrong guess costs time.
  JobSet fatal_jobs;             // They crash a query worker, so later reads leave them out by their ids.
  bool over_ssl = false;         // The schedd last accepted us over SSL, and not with a token.
  JobAds job_ads;
};

/// The idle and running jobs of one schedd, with what is `wanted`. With `for_start`, it also
/// has the ads of the idle ones, for matchmaking.
Task<SourceResult<QueuePtr>> read_queue(Session session, std::string schedd, ScheddAddress address,
                                        WantedOfJobs wanted, ScheddMemory& memory,
                                        std::optional<AttributeNames> for_start = {});

/// One job or cluster, whatever its status.
Task<SourceResult<SelectedJobs>> read_selected_jobs(Session session, ScheddAddress address,
                                                    WantedOfJobs wanted,
                                                    std::optional<AttributeNames> for_start,
                                                    JobSelection which);

Task<SourceResult<FactoryAdsPtr>> read_factory(Session session, config::ConfigPtr config,
                                               config::Factory factory);

/// A collector's rows that meet `constraint`, proven whole. MyType must come first.
Task<SourceResult<>> read_rows(Session session, std::string collector, std::string constraint,
                               std::vector<std::string> columns, RowHandler on_row);

/// The same for whole ads. Fails on one that does not parse, unless `unreadable` is there to count it.
Task<SourceResult<std::vector<Ad>>> read_ads(Session session, std::string collector, std::string constraint,
                                             std::size_t* unreadable = nullptr);

}  // namespace glidepath::condor
