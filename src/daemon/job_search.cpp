#include "daemon/job_search.hpp"

#include <boost/asio/post.hpp>

#include "condor/reads.hpp"

namespace glidepath::daemon {
namespace {

Task<explain::FoundJobs> ask_each_schedd(process::Context context, cycle::CycleInputPtr input,
                                         explain::Question question) {
  const auto& config = *input->setup.config;
  const auto& pool = input->snapshot.pool;
  explain::FoundJobs found;
  if (!pool) co_return explain::FoundJobs{{}, {"cannot find the schedds, as the pool collector is failing"}};
  for (const auto& [schedd, queue] : input->snapshot.queues) {
    if (!question.covers_schedd(schedd)) continue;
    const auto ad = pool->schedds.find(schedd);
    if (!queue || ad == pool->schedds.end()) {
      found.failures.push_back(fmt::format("schedd {} is failing, and was not asked", schedd));
      continue;
    }
    const auto reading = explain::reading_as_in(*input, schedd);
    found.add(schedd, co_await condor::read_selected_jobs(condor::Session::for_pool(context, config),
                                                          ad->second.address, reading.wanted,
                                                          reading.for_start, question.job.value()));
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

void JobSearch::start(cycle::CycleInputPtr input, explain::Question question,
                      std::function<void(explain::FoundJobs)> reply) {
  context_.post([this, input = std::move(input), question = std::move(question), reply = std::move(reply)] {
    task_ = reply_with(ask_each_schedd(context_, input, question), reply);
    task_->start();
  });
}

}  // namespace glidepath::daemon
