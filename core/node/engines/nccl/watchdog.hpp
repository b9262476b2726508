// A call into CUDA or NCCL can block for ever, so the steps run on a thread that the rank can walk away from.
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

// What a running step and its watchdog tell each other.
class Pulse {
 public:
  using Clock = std::chrono::steady_clock;

  // The step has moved. If the next wait is known to be long, `expected` of it does not count as silence.
  void beat(Seconds expected = {}) { due_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(expected); }
  Seconds silence() const { return Clock::now() - due_.load(); }

  void cancel() { cancelled_ = true; }
  void throw_if_cancelled() const;

 private:
  std::atomic<Clock::time_point> due_{Clock::now()};
  std::atomic<bool> cancelled_{false};
};

// Decides whose fault a hang is.
enum class WaitsFor { own_gpu, peers };

class Watchdog {
 public:
  Watchdog(const Control& control, Seconds patience) : control_(control), patience_(patience) {}

  // The step may outlive this call, so it must own all that it touches. `what` reads as in "starting NCCL".
  template <class Step>
  auto run(const std::string& what, WaitsFor waits_for, Step step) {
    using Result = std::invoke_result_t<Step, Pulse&>;
    const auto task = std::make_shared<std::packaged_task<Result(Pulse&)>>(std::move(step));
    auto result = task->get_future();
    watch(what, waits_for, [task](Pulse& pulse) { (*task)(pulse); });
    return result.get();
  }

  // Runs `release` for a short while and ignores its failure. It is skipped while a step is stuck: NCCL allows no
  // abort during another call, and a crash here would turn a collector into a suspect.
  void clean_up(std::function<void()> release);

 private:
  void watch(const std::string& what, WaitsFor waits_for, std::function<void(Pulse&)> step);

  const Control& control_;
  Seconds patience_;
  Worker worker_;
  bool step_is_stuck_ = false;
};

}  // namespace fabricgate::node
