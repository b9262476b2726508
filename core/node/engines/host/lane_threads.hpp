#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fabricgate::node::host {

// Runs a job on all lanes in parallel, one thread each. Lane 0 runs on the calling thread, so one lane needs no extra
// thread.
class LaneThreads {
 public:
  using Job = std::function<void(std::size_t lane)>;

  explicit LaneThreads(std::size_t lanes);

  // Waits until every lane has finished the job, and then rethrows the first failure, if any.
  void run(const Job& job);
  // Set at the first failure, so that the other lanes stop waiting.
  const std::atomic<bool>& abandoned() const { return abandoned_; }

 private:
  void serve(std::size_t lane, const std::stop_token& stop);
  void work(std::size_t lane);

  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  const Job* job_ = nullptr;
  std::uint64_t jobs_ = 0;
  std::size_t busy_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> abandoned_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace fabricgate::node::host
