#pragma once

#include <nccl.h>

#include <functional>
#include <future>
#include <memory>
#include <optional>

namespace standin {

// The latest call on a non-blocking communicator. The call makes no progress until it is polled, so a caller that
// trusts the call's return value and does not poll fails every time.
class DeferredCall {
 public:
  void start(std::function<ncclResult_t()> work);
  // Returns ncclInProgress at least once, and then the result of the work.
  ncclResult_t poll();
  // This and `poll` throw Failure if the caller broke NCCL's rules.
  void require_done() const;
  // Drops work that has not begun, and waits for work that has.
  void cancel();

 private:
  bool is_pending() const { return work_ || running_.valid(); }
  void require_live_caller() const;

  std::function<ncclResult_t()> work_;
  std::future<ncclResult_t> running_;
  ncclResult_t result_ = ncclSuccess;
  std::optional<std::weak_ptr<int>> caller_;  // expires when the thread that made the call ends
};

}  // namespace standin
