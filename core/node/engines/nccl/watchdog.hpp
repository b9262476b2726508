// A call into the GPU runtime or NCCL can block forever, so each step runs on a worker thread that the rank can
// abandon.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <string>

#include "node/engines/control.hpp"
#include "node/engines/nccl/worker.hpp"

namespace fabricgate::node {

using Seconds = std::chrono::duration<double>;

// Shared by a running step and its watchdog. The step reports progress, and the watchdog can cancel the step.
class Heartbeat {
 public:
  using Clock = std::chrono::steady_clock;

  // Reports progress. If the next wait is known to be long, pass its length as `expected` to extend the timeout.
  void beat(Seconds expected = {}) { due_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(expected); }
  Seconds silence() const { return Clock::now() - due_.load(); }

  void cancel() { cancelled_ = true; }
  void throw_if_cancelled() const;

 private:
  std::atomic<Clock::time_point> due_{Clock::now()};
  std::atomic<bool> cancelled_{false};
};

// What a step waits for. This decides who is blamed for a hang: gpu.hang points at this node, and rank.hang does not.
// A step that waits for `some_peers` times out sooner, so that it can still tell the other ranks, which wait for it.
enum class WaitsFor { own_gpu, peers, some_peers };

class Watchdog {
 public:
  Watchdog(const Control& control, Seconds timeout) : control_(control), timeout_(timeout) {}

  // Runs `step` on the worker thread, and returns its result or rethrows its exception. A stuck step outlives this
  // call, so `step` must own everything that it uses. `what` describes the step for a hang message, as in "starting
  // NCCL".
  template <class Step>
  auto run(const std::string& what, WaitsFor waits_for, Step step) {
    using Result = std::invoke_result_t<Step, Heartbeat&>;
    // The worker drops its reference before it reports completion, so a step's exception is freed on this thread.
    // Otherwise ThreadSanitizer would report a false race, because it cannot see the reference count inside libstdc++
    // that makes the free safe.
    const auto task = std::make_shared<std::packaged_task<Result(Heartbeat&)>>(std::move(step));
    auto result = task->get_future();
    watch(what, waits_for, [task](Heartbeat& heartbeat) { (*task)(heartbeat); });
    return result.get();
  }

  // Runs `release` on the worker thread, waits briefly for it, and ignores its failure. Does nothing while a step is
  // stuck: NCCL allows no abort during another call, and a crash here would put the blame for another rank's fault on
  // this rank.
  void clean_up(std::function<void()> release);

 private:
  void watch(const std::string& what, WaitsFor waits_for, std::function<void(Heartbeat&)> step);

  const Control& control_;
  Seconds timeout_;
  Worker worker_;
  bool step_is_stuck_ = false;
};

}  // namespace fabricgate::node
