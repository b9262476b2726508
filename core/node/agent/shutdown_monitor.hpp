#pragma once

#include <array>
#include <csignal>

#include "base/process/loop.hpp"

namespace fabricgate::node {

// Decides when an agent or relay must exit: on a signal, when the core disconnects, or when the core is silent too
// long.
class ShutdownMonitor {
 public:
  ShutdownMonitor(Loop& loop, double first_message_seconds)
      : loop_(loop),
        signals_{loop.on_signal(SIGTERM, trigger()), loop.on_signal(SIGINT, trigger()),
                 loop.on_signal(SIGHUP, trigger())},
        silence_(loop.after(first_message_seconds, trigger())) {}

  // The core pings much more often than this, so a silence this long means that the connection broke without closing.
  static constexpr double silence_seconds = 90;

  // Call on every line from the core.
  void reset_timeout() { silence_ = loop_.after(silence_seconds, trigger()); }
  // Returns a callback that requests the shutdown.
  Loop::Callback trigger() {
    return [this] { requested_ = true; };
  }
  bool requested() const { return requested_; }
  void wait() {
    loop_.run_until([this] { return requested_; });
  }

 private:
  Loop& loop_;
  bool requested_ = false;
  std::array<Subscription, 3> signals_;
  Subscription silence_;
};

}  // namespace fabricgate::node
