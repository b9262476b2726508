#include "node/engines/nccl/watchdog.hpp"

#include <algorithm>
#include <sstream>

#include "base/error.hpp"

namespace fabricgate::node {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 20ms;
constexpr auto time_to_cancel = 300ms;
constexpr auto time_to_clean_up = 1s;
// The shortest timeout for a step that waits on the GPU. A healthy driver can take this long to start, so a short
// --hang-timeout must not cause the GPU to be blamed.
constexpr Seconds min_gpu_timeout = 60s;

Error stopped() {
  return {"rank.stopped"_id, "the run was stopped before this rank finished"};
}

Error hung(const std::string& what, WaitsFor waits_for, Seconds timeout) {
  std::ostringstream message;
  message << "no progress for " << timeout.count() << " s while " << what;
  if (waits_for == WaitsFor::own_gpu) {
    return {"gpu.hang"_id, message.str(),
            "Look for Xid errors in this node's kernel log, and see if nvidia-smi answers."};
  }
  return {"rank.hang"_id, message.str(),
          "Look for a rank that went silent, and for the earliest WARN in the ranks' logs. If there is neither, check "
          "routes, MTU and firewalls between the nodes."};
}

}  // namespace

void Heartbeat::throw_if_cancelled() const {
  if (cancelled_) throw stopped();
}

void Watchdog::watch(const std::string& what, WaitsFor waits_for, std::function<void(Heartbeat&)> step) {
  if (control_.stop_requested()) throw stopped();
  Seconds timeout = waits_for == WaitsFor::some_peers ? timeout_ / 2 : timeout_;
  if (waits_for == WaitsFor::own_gpu) timeout = std::max(timeout, min_gpu_timeout);
  const auto heartbeat = std::make_shared<Heartbeat>();
  const auto done = worker_.start([heartbeat, step = std::move(step)] { step(*heartbeat); });
  while (done.wait_for(poll_interval) != std::future_status::ready) {
    const bool overdue = heartbeat->silence() > timeout;
    if (!overdue && !control_.stop_requested()) continue;
    heartbeat->cancel();
    step_is_stuck_ = done.wait_for(time_to_cancel) != std::future_status::ready;
    throw overdue ? hung(what, waits_for, timeout) : stopped();
  }
}

void Watchdog::clean_up(std::function<void()> release) {
  if (step_is_stuck_) return;
  // The packaged task catches whatever `release` throws.
  const auto task = std::make_shared<std::packaged_task<void()>>(std::move(release));
  worker_.start([task] { (*task)(); }).wait_for(time_to_clean_up);
}

}  // namespace fabricgate::node
