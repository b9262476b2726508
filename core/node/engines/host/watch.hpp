#pragma once

#include <atomic>
#include <chrono>
#include <string>

#include "node/engines/control.hpp"

namespace fabricgate::node::host {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Ends one lane's waiting when nothing moves, when the core stops the run, or when another lane has failed.
class Watch {
 public:
  Watch(const Control& control, const std::atomic<bool>& abandoned, double hang_seconds)
      : control_(control), abandoned_(abandoned), hang_(hang_seconds) {}

  // Both throw Error "rank.stopped".
  void moved() {
    obey_stop();
    last_move_ = Clock::now();
  }
  Seconds idle() const {
    obey_stop();
    return Clock::now() - last_move_;
  }

  // Throws Error "rank.hang" if `idle` is too long. `awaited` is called only then, and says for what.
  template <class Describe>
  void check(Seconds idle, Describe awaited) const {
    if (idle > hang_) hang(awaited());
  }

 private:
  void obey_stop() const;
  [[noreturn]] void hang(const std::string& awaited) const;

  const Control& control_;
  const std::atomic<bool>& abandoned_;
  Seconds hang_;
  Clock::time_point last_move_ = Clock::now();
};

}  // namespace fabricgate::node::host
