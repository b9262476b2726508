#pragma once

#include <functional>
#include <future>
#include <memory>

namespace fabricgate::node {

// One thread that runs work in order. The thread is never joined and lives until the process exits, because it may be
// stuck in a driver, and because NCCL's threads may still point into its thread-local storage.
class Worker {
 public:
  Worker();

  // `work` must not throw. The future becomes ready after `work` has run and has been destroyed.
  std::future<void> start(std::function<void()> work);

 private:
  struct Task;
  class Queue;
  std::shared_ptr<Queue> queue_;
};

}  // namespace fabricgate::node
