#include "node/engines/nccl/worker.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace fabricgate::node {

class Worker::Queue {
 public:
  void push(std::packaged_task<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    filled_.notify_one();
  }

  std::packaged_task<void()> pop() {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, [this] { return !tasks_.empty(); });
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<std::packaged_task<void()>> tasks_;
};

Worker::Worker() : queue_(std::make_shared<Queue>()) {
  std::thread([queue = queue_] {
    while (true) queue->pop()();
  }).detach();
}

std::future<void> Worker::start(std::function<void()> work) {
  std::packaged_task<void()> task(std::move(work));
  auto done = task.get_future();
  queue_->push(std::move(task));
  return done;
}

}  // namespace fabricgate::node
