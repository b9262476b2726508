// One thread's event loop. It keeps Boost.Asio, which is slow to compile, out of every other file.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace fabricgate::inline base {

using Clock = std::chrono::steady_clock;

inline Clock::time_point from_now(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

// While it is kept, its callback may run.
using Subscription = std::shared_ptr<void>;

class Loop {
 public:
  using Callback = std::function<void()>;

  Loop();
  ~Loop();

  // Runs callbacks until `done` holds, which gives true, or the deadline passes.
  bool run_until(const std::function<bool()>& done, Clock::time_point deadline = Clock::time_point::max());

  // Once.
  [[nodiscard]] Subscription after(double seconds, Callback callback);
  [[nodiscard]] Subscription when_readable(int descriptor, Callback callback);
  [[nodiscard]] Subscription when_writable(int descriptor, Callback callback);
  // Once, with the status that waitpid gives.
  [[nodiscard]] Subscription on_exit(int process, std::function<void(int)> callback);
  // Each time.
  [[nodiscard]] Subscription on_signal(int signal, Callback callback);

  // Call this before closing a descriptor that was waited on.
  void forget(int descriptor);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fabricgate::inline base
