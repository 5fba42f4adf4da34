#pragma once

#include "condor/session.hpp"
#include "config/load.hpp"
#include "snapshot/offers.hpp"
#include "snapshot/pool.hpp"
#include "snapshot/queue.hpp"

/// Whole reads of each kind of source. HTCondor's tools can exit 0 with an empty or partial answer,
/// so each read returns a snapshot only with a proof that it is complete.
namespace glidepath::condor {

/// Asks the members of the HA set in turn, from `preferred`, which is left on the one that answered.
Task<Answer<PoolPtr>> read_pool(Session session, config::ConfigPtr config, std::size_t& preferred);

/// What earlier reads have learnt about having one schedd group a long queue. Each counts reads down.
struct Grouping {
  int pause = 0;   // Without grouping.
  int by_age = 1;  // With a query for each range of ages, which never does badly.
};

Task<Answer<QueuePtr>> read_queue(Session session, std::string schedd, ScheddAddress address,
                                  AttributeNames wanted, Grouping& grouping);

/// A queue of just the job with this CLUSTER.PROCESS. It is empty unless that is idle or running there.
Task<Answer<QueuePtr>> read_job(Session session, ScheddAddress address, AttributeNames wanted,
                                std::string id);

Task<Answer<OffersPtr>> read_offers(Session session, config::ConfigPtr config, config::Factory factory);

/// Rows that meet `constraint`, proven by the collector's own ad in the same reply. MyType must come first.
Task<Answer<>> read_rows(Session session, std::string collector, std::string constraint,
                         std::vector<std::string> columns, RowHandler on_row);

/// The same for whole ads. Fails on one that does not parse, unless `unreadable` is there to count it.
Task<Answer<std::vector<Ad>>> read_ads(Session session, std::string collector, std::string constraint,
                                       std::size_t* unreadable = nullptr);

}  // namespace glidepath::condor
