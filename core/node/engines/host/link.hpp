#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "node/engines/host/watch.hpp"

namespace fabricgate::node::host {

// One rank's place in a ring: a numbered stream of messages to the next rank, and one from the rank before.
class Link {
 public:
  // The most sends, and the most receives, that are ever under way.
  static constexpr std::size_t window = 8;

  // How many messages, counted from the first, are complete with none missing.
  struct Progress {
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    bool operator==(const Progress&) const = default;
  };

  virtual ~Link() = default;

  // Each takes the stream's next message, or returns false if it must be offered again after a `poll`.
  virtual bool send(std::span<const float> message) = 0;
  virtual bool receive(std::span<float> message) = 0;

  // Throws Error "rank.peer-lost".
  virtual Progress poll() = 0;
  // Gives up the processor for a short while, or until something may have moved.
  virtual void rest(Seconds idle) = 0;
  // As in "rank 3 on mlx5_0".
  virtual std::string describe_peer(bool sends) const = 0;
};

}  // namespace fabricgate::node::host
