#include "base/background_writer.hpp"

#include <algorithm>

#include "base/files.hpp"

namespace glidepath {

bool BackgroundWriter::write(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() + line.size() > capacity_) {
    ++dropped_;
    return false;
  }
  waiting_ += line;
  changed_.notify_all();
  return true;
}

bool BackgroundWriter::flush(Duration patience) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, patience, [&] { return waiting_.empty() && !writing_; });
}

Count BackgroundWriter::dropped() const {
  const std::scoped_lock lock(mutex_);
  return dropped_;
}

void BackgroundWriter::work(const std::stop_token& stop) {
  for (std::unique_lock lock(mutex_); changed_.wait(lock, stop, [&] { return !waiting_.empty(); });) {
    const auto lines = std::exchange(waiting_, {});
    writing_ = true;
    lock.unlock();
    const bool written = write_all(fd_, lines);
    lock.lock();
    writing_ = false;
    if (!written) dropped_ += std::ranges::count(lines, '\n');
    changed_.notify_all();
  }
}

}  // namespace glidepath
