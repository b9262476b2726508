#pragma once

#include <atomic>
#include <chrono>
#include <string>

#include "node/engines/control.hpp"

namespace fabricgate::node::host {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Ends one lane's wait, by throwing, if there is no progress, if the core stops the run, or if another lane has failed.
class ProgressMonitor {
 public:
  ProgressMonitor(const Control& control, const std::atomic<bool>& abandoned, double hang_seconds)
      : control_(control), abandoned_(abandoned), hang_(hang_seconds) {}

  // `note_progress` and `idle` throw Error "rank.stopped" if the run was stopped or another lane has failed.
  void note_progress() {
    throw_if_stopped();
    last_progress_ = Clock::now();
  }
  Seconds idle() const {
    throw_if_stopped();
    return Clock::now() - last_progress_;
  }

  // Whether the lane has made no progress for so long that it is part of a hang, even if another lane saw it first.
  bool stalled() const { return Clock::now() - last_progress_ > hang_ / 2; }

  // Throws Error "rank.hang" if `idle` exceeds the hang limit. Only then is `awaited` called, to describe what the lane
  // was waiting for.
  template <class Describe>
  void check(Seconds idle, Describe awaited) const {
    if (idle > hang_) hang(awaited());
  }

 private:
  void throw_if_stopped() const;
  [[noreturn]] void hang(const std::string& awaited) const;

  const Control& control_;
  const std::atomic<bool>& abandoned_;
  Seconds hang_;
  Clock::time_point last_progress_ = Clock::now();
};

}  // namespace fabricgate::node::host
