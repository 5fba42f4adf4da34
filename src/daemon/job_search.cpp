#include "daemon/job_search.hpp"

#include <boost/asio/post.hpp>

#include "condor/reads.hpp"
#include "model/slot_ad.hpp"

namespace glidepath::daemon {
namespace {

Task<explain::FoundJobs> ask_each_schedd(process::Context context, cycle::CycleInputPtr input,
                                         std::string id) {
  const auto& config = *input->setup.config;
  const auto& pool = input->snapshot.pool;
  explain::FoundJobs found;
  if (!pool) co_return explain::FoundJobs{{}, {"cannot find the schedds, as the pool collector is failing"}};
  for (const auto& [schedd, queue] : input->snapshot.queues) {
    const auto ad = pool->schedds.find(schedd);
    if (!queue || ad == pool->schedds.end()) {
      found.caveats.push_back(fmt::format("schedd {} is failing, and was not asked", schedd));
      continue;
    }
    found.add(schedd, co_await condor::read_job(condor::Session::for_pool(context, config),
                                                ad->second.address, config.job_attributes(),
                                                read_by_start(config, schedd, queue->read_by_start), id));
  }
  co_return found;
}

Task<bool> reply_with(Task<explain::FoundJobs> search, std::function<void(explain::FoundJobs)> reply) {
  try {
    reply(co_await search);
  } catch (const std::exception& error) {
    reply({{}, {error.what()}});
  }
  co_return true;
}

}  // namespace

JobSearch::JobSearch(process::Launcher& launcher, boost::asio::thread_pool& thread)
    : thread_(thread), context_{launcher, Now::from_system, [&thread](std::function<void()> resume) {
                                  boost::asio::post(thread, std::move(resume));
                                }} {}

JobSearch::~JobSearch() {
  thread_.stop();
  thread_.join();
}

void JobSearch::start(cycle::CycleInputPtr input, std::string id,
                      std::function<void(explain::FoundJobs)> reply) {
  context_.post([this, input = std::move(input), id = std::move(id), reply = std::move(reply)] {
    task_ = reply_with(ask_each_schedd(context_, input, id), reply);
    task_->start();
  });
}

}  // namespace glidepath::daemon
