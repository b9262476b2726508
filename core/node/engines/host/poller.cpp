#include "node/engines/host/poller.hpp"

#include <sched.h>

#include <utility>

namespace fabricgate::node::host {
namespace {

// How long to poll before sleeping. Polling has lower latency. The thread yields the CPU after each poll, because the
// peer may run on the same CPU.
constexpr std::chrono::microseconds polling_time(1000);

}  // namespace

bool Poller::poll() {
  if (!link_.poll()) return false;
  monitor_.note_progress();
  last_yield_ = {};
  return true;
}

void Poller::wait(std::size_t channel, bool sends) {
  const auto start = Clock::now();
  if (poll()) return;
  const auto polled = Clock::now();
  // A poll that takes much longer than the quickest one copied part of a message. The time without a core counts only
  // now, when it is clear that no message was ready for the lane meanwhile.
  quickest_poll_ = std::min<Seconds>(quickest_poll_, polled - start);
  time_waited_ += std::min<Seconds>(polled - start, 2 * quickest_poll_) + std::exchange(last_yield_, {});
  const Seconds idle = monitor_.idle();
  if (idle < polling_time) {
    sched_yield();
    last_yield_ = Clock::now() - polled;
    return;
  }
  monitor_.check(idle,
                 [&] { return link_.describe_peer(channel, sends) + (sends ? " to take data" : " to send data"); });
  if (link_.wait_briefly(idle)) monitor_.note_progress();
  time_waited_ += Clock::now() - polled;
}

}  // namespace fabricgate::node::host
