#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "node/engines/host/progress_monitor.hpp"

namespace fabricgate::node::host {

// One rank's two connections in a ring: numbered messages go to the next rank, and come from the previous rank.
class Link {
 public:
  // At most this many sends, and this many receives, are outstanding at once.
  static constexpr std::size_t window = 8;

  // How many messages have completed in each direction, counting only up to the first message that is still
  // outstanding.
  struct Progress {
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    bool operator==(const Progress&) const = default;
  };

  virtual ~Link() = default;

  // `send` and `receive` each post the next message in their direction. If one returns false, call `poll` and try
  // again.
  virtual bool send(std::span<const float> message) = 0;
  virtual bool receive(std::span<float> message) = 0;

  // Throws Error "rank.peer-lost".
  virtual Progress poll() = 0;
  // Sleeps briefly, or until a transfer may have completed. `idle` is the time since the last progress.
  virtual void wait_briefly(Seconds idle) = 0;
  // Names the next rank if `sends` is true, or else the previous rank, as in "rank 3 on mlx5_0".
  virtual std::string describe_peer(bool sends) const = 0;
};

}  // namespace fabricgate::node::host
