#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "node/engines/host/progress_monitor.hpp"

namespace fabricgate::node::host {

struct Slice {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// Splits `count` elements into `parts` slices, and returns slice number `part`. Lengths differ by at most one, and the
// longer slices come first.
constexpr Slice slice_of(std::uint64_t count, std::uint64_t parts, std::uint64_t part) {
  const std::uint64_t longer = count % parts;
  return {.first = part * (count / parts) + std::min(part, longer), .count = count / parts + (part < longer ? 1 : 0)};
}

// The lengths that data is cut into, in floats. They must be the same on every rank.
struct MessageLengths {
  std::uint64_t shortest = 0;  // nothing is cut shorter than this only to overlap the work
  std::uint64_t longest = 0;
};

// One lane's connections. On each channel, numbered messages go to one peer and come from one peer. Channel 0 leads to
// the next rank, and from the previous rank.
class Link {
 public:
  // At most this many sends, and this many receives, are outstanding on one channel.
  static constexpr std::size_t window = 8;
  // An operation works on at most this many channels at once.
  static constexpr std::size_t most_active_channels = 256;

  // How many messages have completed in each direction, counting only up to the first message that is still
  // outstanding.
  struct Progress {
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
  };

  virtual ~Link() = default;

  // `send` and `receive` each post the channel's next message in their direction. If one returns false, call `poll` and
  // try again.
  virtual bool send(std::size_t channel, std::span<const float> message) = 0;
  virtual bool receive(std::size_t channel, std::span<float> message) = 0;
  virtual Progress progress(std::size_t channel) const = 0;

  // `poll` and `wait_briefly` return whether a message completed, and throw Error "rank.peer-lost".
  virtual bool poll() = 0;
  // Sleeps briefly, or until a message may have completed. `idle` is the time since the last progress.
  virtual bool wait_briefly(Seconds idle) = 0;
  // Names the peer that the channel sends to, or else the one that it receives from, as in "rank 3 on mlx5_0".
  virtual std::string describe_peer(std::size_t channel, bool sends) const = 0;
};

}  // namespace fabricgate::node::host
