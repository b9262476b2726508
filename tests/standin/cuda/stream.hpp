#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace standin {

// Runs work in order on its own thread. Work starts only when the caller waits for it, or after `start_delay`, so a
// caller that forgets to wait reads stale data every time.
class Stream {
 public:
  Stream() : thread_([this] { serve(); }) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    change([this] { closing_ = true; });
    thread_.join();
  }

  void queue(std::function<void()> work) {
    change([&] { queued_.push_back(std::move(work)); });
  }

  // The first query after new work is queued always returns false. Later queries block briefly, to save CPU time.
  bool idle() {
    std::unique_lock lock(mutex_);
    if (queued_.empty()) return true;
    if (awaited_) return changed_.wait_for(lock, longest_query, [this] { return queued_.empty(); });
    awaited_ = true;
    changed_.notify_all();
    return false;
  }

  void drain() {
    while (!idle()) std::this_thread::yield();
  }

 private:
  static constexpr std::chrono::milliseconds start_delay{500};
  static constexpr std::chrono::milliseconds longest_query{2};

  void change(const std::function<void()>& edit) {
    const std::lock_guard lock(mutex_);
    edit();
    changed_.notify_all();
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return closing_ || !queued_.empty(); });
      if (queued_.empty()) return;
      changed_.wait_for(lock, start_delay, [this] { return closing_ || awaited_; });
      for (; !queued_.empty(); queued_.pop_front()) {
        const auto work = std::move(queued_.front());
        lock.unlock();
        work();
        lock.lock();
      }
      awaited_ = false;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queued_;
  bool awaited_ = false;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace standin
