#include "node/engines/nccl/watchdog.hpp"

#include <algorithm>
#include <sstream>

#include "base/error.hpp"

namespace fabricgate::node {
namespace {

using namespace std::chrono_literals;

constexpr auto look_interval = 20ms;
constexpr auto time_to_give_way = 300ms;
constexpr auto time_to_clean_up = 1s;
// A sound driver can take this long to start, so a short hang limit does not blame a GPU.
constexpr Seconds least_patience_with_gpu = 60s;

Error stopped() {
  return {"rank.stopped"_id, "the run was ended before this rank finished"};
}

Error hung(const std::string& what, WaitsFor waits_for, Seconds patience) {
  std::ostringstream message;
  message << "nothing moved for " << patience.count() << " s while " << what;
  if (waits_for == WaitsFor::own_gpu) {
    return {"gpu.hang"_id, message.str(),
            "Look for Xid errors in this node's kernel log, and see if nvidia-smi answers."};
  }
  return {"rank.hang"_id, message.str(),
          "Look for a rank that went silent, and for the earliest WARN in the ranks' logs. If there is neither, check "
          "routes, MTU and firewalls between the nodes."};
}

}  // namespace

void Pulse::throw_if_cancelled() const {
  if (cancelled_) throw stopped();
}

void Watchdog::watch(const std::string& what, WaitsFor waits_for, std::function<void(Pulse&)> step) {
  if (control_.stop_requested()) throw stopped();
  const Seconds patience = waits_for == WaitsFor::peers ? patience_ : std::max(patience_, least_patience_with_gpu);
  const auto pulse = std::make_shared<Pulse>();
  const auto done = worker_.start([pulse, step = std::move(step)] { step(*pulse); });
  while (done.wait_for(look_interval) != std::future_status::ready) {
    const bool overdue = pulse->silence() > patience;
    if (!overdue && !control_.stop_requested()) continue;
    pulse->cancel();
    step_is_stuck_ = done.wait_for(time_to_give_way) != std::future_status::ready;
    throw overdue ? hung(what, waits_for, patience) : stopped();
  }
}

void Watchdog::clean_up(std::function<void()> release) {
  if (!step_is_stuck_) worker_.start(std::move(release)).wait_for(time_to_clean_up);
}

}  // namespace fabricgate::node
