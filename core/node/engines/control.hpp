#pragma once

#include "model/protocol/rank.hpp"

namespace fabricgate::node {

// A rank's line to the core, for one thread. An engine ends by returning, or by throwing Error with one of these ids:
//   rank.hang      nothing moved for hang_seconds; this rank is a collector, not the culprit
//   rank.peer-lost a peer went away; likewise
//   rank.stopped   stop_requested()
//   any other      something failed on this rank's own node
class Control {
 public:
  virtual ~Control() = default;

  // A store that all the ranks share. `lookup` and `minimum` wait, and throw rank.hang or rank.stopped.
  virtual void publish(const std::string& key, const std::string& text) = 0;
  virtual std::string lookup(const std::string& key) = 0;
  // The least of what every rank gives for this key, so also a barrier.
  virtual std::uint64_t minimum(const std::string& key, std::uint64_t value) = 0;

  virtual void announce(const Identity& identity) = 0;
  // The sweep ends at this many bytes, for want of memory. Told before the first measurement.
  virtual void reduced(std::uint64_t max_bytes) = 0;
  virtual void connected(const HostLink& link) = 0;
  virtual void measured(const Measurement& measurement) = 0;

  // The core has ended the run, and the rank is killed shortly. Cheap, and safe from any thread.
  virtual bool stop_requested() const = 0;
};

}  // namespace fabricgate::node
