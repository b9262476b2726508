// A single-threaded event loop. It wraps Boost.Asio, which is slow to compile, so that no other file includes Asio.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace fabricgate::inline base {

using Clock = std::chrono::steady_clock;

inline Clock::time_point from_now(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

// Keeps a callback registered. Destroying the subscription cancels the callback.
using Subscription = std::shared_ptr<void>;

class Loop {
 public:
  using Callback = std::function<void()>;

  Loop();
  ~Loop();

  // Runs callbacks until `done` returns true or the deadline passes. Returns false if the deadline came first.
  bool run_until(const std::function<bool()>& done, Clock::time_point deadline = Clock::time_point::max());

  // Each of these three calls its callback once.
  [[nodiscard]] Subscription after(double seconds, Callback callback);
  [[nodiscard]] Subscription when_readable(int descriptor, Callback callback);
  [[nodiscard]] Subscription when_writable(int descriptor, Callback callback);
  // Calls the callback once, with the status from waitpid.
  [[nodiscard]] Subscription on_exit(int process, std::function<void(int)> callback);
  // Calls the callback each time the signal arrives. Under nohup, SIGHUP stays ignored, here and in child processes.
  [[nodiscard]] Subscription on_signal(int signal, Callback callback);

  // Call this before closing a descriptor that was waited on.
  void forget(int descriptor);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fabricgate::inline base
