#pragma once

#include "node/engines/host/link.hpp"

namespace fabricgate::node::host {

// Drives a link for a lane that has nothing else to do, and adds up how long the network kept the lane waiting.
class Poller {
 public:
  Poller(Link& link, ProgressMonitor& monitor) : link_(link), monitor_(monitor) {}

  Link& link() const { return link_; }
  void begin_operation() { monitor_.note_progress(); }
  // Returns whether a message completed. It never waits.
  bool poll();
  // Polls once, and yields or sleeps if nothing completed. The arguments say which peer to name if the lane hangs.
  void wait(std::size_t channel, bool sends);

  // Copying data does not count, nor does waiting for a core while a message is ready.
  Seconds time_waited() const { return time_waited_; }

 private:
  Link& link_;
  ProgressMonitor& monitor_;
  Seconds time_waited_{};
  Seconds last_yield_{};
  Seconds quickest_poll_ = Seconds::max();
};

}  // namespace fabricgate::node::host
