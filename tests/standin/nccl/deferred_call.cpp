#include "nccl/deferred_call.hpp"

#include <chrono>
#include <utility>

#include "nccl/log.hpp"

namespace standin {

void DeferredCall::start(std::function<ncclResult_t()> work) {
  thread_local const auto this_thread = std::make_shared<int>();
  caller_ = this_thread;
  work_ = std::move(work);
}

ncclResult_t DeferredCall::poll() {
  if (!is_pending()) return result_;
  require_live_caller();
  if (work_) {
    running_ = std::async(std::launch::async, std::exchange(work_, nullptr));
    return ncclInProgress;
  }
  // Wait briefly, so that a polling caller uses less CPU time.
  if (running_.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready) return ncclInProgress;
  return result_ = running_.get();
}

void DeferredCall::require_done() const {
  if (is_pending() || result_ != ncclSuccess) {
    fail(is_pending() ? ncclInvalidArgument : result_, "init.cc:308",
         "Attempt to use communicator before the previous operation returned ncclSuccess");
  }
  require_live_caller();
}

void DeferredCall::cancel() {
  work_ = nullptr;
  if (running_.valid()) result_ = running_.get();
}

// Up to NCCL 2.26, the communicator points into the calling thread's thread-local storage. With those versions, using
// the communicator after that thread has ended is a use after free.
void DeferredCall::require_live_caller() const {
  if (caller_ && caller_->expired()) {
    fail(ncclInvalidUsage, "standin:1", "The thread that made the last call on a non-blocking communicator has ended");
  }
}

}  // namespace standin
