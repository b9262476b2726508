#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace fabricgate::node::host {

// A thread for each lane. The caller's own serves lane 0, so one NIC needs no hand-over.
class Crew {
 public:
  using Job = std::function<void(std::size_t lane)>;

  explicit Crew(std::size_t lanes);

  // Returns when every lane has done the job, and then throws the first failure.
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
