#pragma once

#include <span>

#include "base/classad/raw_ad.hpp"
#include "config/config.hpp"

/// What is kept of a slot's whole ad, and what it says without a job.
namespace glidepath {

/// Counters and addresses, which are half of the ad and differ in every one.
bool is_bookkeeping(std::string_view attribute);

/// Keeps only the bookkeeping that its Requirements read.
RawAd without_bookkeeping(const RawAd& slot);

/// Stands for an ad that could not be read.
const RawAdPtr& unreadable_slot_ad();
bool is_unreadable(const RawAd& slot);

/// The job attributes that these slots' Requirements read. Each one splits the schedds' groups of jobs
/// further, so it must be read by more than a stray slot, and only the 100 most read are given.
AttributeNames read_by_start(std::span<const RawAd* const> slots);

/// The attributes that `attrs` and `start` give the group's slots.
RawAd published_by(const config::Group& group);

/// Adds to `of_pilots` what our own `start` expressions read. Nothing unless a group judges the schedd's
/// jobs.
std::optional<AttributeNames> read_by_start(const config::Config& config, const std::string& schedd,
                                            AttributeNames of_pilots);

}  // namespace glidepath
