#include "node/engines/nccl/worker.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace fabricgate::node {

struct Worker::Task {
  std::function<void()> work;
  std::promise<void> done;
};

class Worker::Queue {
 public:
  void push(Task task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    filled_.notify_one();
  }

  Task pop() {
    std::unique_lock lock(mutex_);
    filled_.wait(lock, [this] { return !tasks_.empty(); });
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Task> tasks_;
};

Worker::Worker() : queue_(std::make_shared<Queue>()) {
  std::thread([queue = queue_] {
    while (true) {
      Task task = queue->pop();
      task.work();
      // Release the work's captures before waking the caller, so that this thread shares nothing with the caller
      // afterwards.
      task.work = nullptr;
      task.done.set_value();
    }
  }).detach();
}

std::future<void> Worker::start(std::function<void()> work) {
  Task task{.work = std::move(work)};
  auto done = task.done.get_future();
  queue_->push(std::move(task));
  return done;
}

}  // namespace fabricgate::node
