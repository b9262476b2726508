#pragma once

#include <array>
#include <csignal>

#include "base/process/loop.hpp"

namespace fabricgate::node {

// Tells a process on a node when to end: on a signal, or when its core has gone.
class Tether {
 public:
  Tether(Loop& loop, double first_word_seconds)
      : loop_(loop),
        signals_{loop.on_signal(SIGTERM, cutter()), loop.on_signal(SIGINT, cutter()), loop.on_signal(SIGHUP, cutter())},
        silence_(loop.after(first_word_seconds, cutter())) {}

  // The core pings far more often, so this much silence means a channel that broke without closing.
  static constexpr double silence_seconds = 90;

  void heard() { silence_ = loop_.after(silence_seconds, cutter()); }
  Loop::Callback cutter() {
    return [this] { cut_ = true; };
  }
  bool is_cut() const { return cut_; }
  void wait() {
    loop_.run_until([this] { return cut_; });
  }

 private:
  Loop& loop_;
  bool cut_ = false;
  std::array<Subscription, 3> signals_;
  Subscription silence_;
};

}  // namespace fabricgate::node
