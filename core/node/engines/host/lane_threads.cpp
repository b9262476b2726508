#include "node/engines/host/lane_threads.hpp"

namespace fabricgate::node::host {

LaneThreads::LaneThreads(std::size_t lanes) {
  for (std::size_t lane = 1; lane < lanes; ++lane) {
    threads_.emplace_back([this, lane](const std::stop_token& stop) { serve(lane, stop); });
  }
}

void LaneThreads::run(const Job& job) {
  {
    const std::lock_guard lock(mutex_);
    job_ = &job;
    busy_ = threads_.size() + 1;
    ++jobs_;
  }
  started_.notify_all();
  work(0);
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [this] { return busy_ == 0; });
  if (failure_) std::rethrow_exception(failure_);
}

void LaneThreads::serve(std::size_t lane, const std::stop_token& stop) {
  for (std::uint64_t done = 0;; ++done) {
    {
      std::unique_lock lock(mutex_);
      if (!started_.wait(lock, stop, [&] { return jobs_ > done; })) return;
    }
    work(lane);
  }
}

void LaneThreads::work(std::size_t lane) {
  std::exception_ptr failure;
  try {
    (*job_)(lane);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  if (failure && !abandoned_.exchange(true)) failure_ = failure;
  if (--busy_ == 0) finished_.notify_one();
}

}  // namespace fabricgate::node::host
