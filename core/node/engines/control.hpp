#pragma once

#include <exception>

#include "model/protocol/host_report.hpp"
#include "model/protocol/rank.hpp"

namespace fabricgate::node {

// A rank's connection to the core. Use it from one thread only. An engine ends by returning, or by throwing an Error:
//   rank.hang       no progress for hang_seconds; this rank saw the hang, and is not blamed for it
//   rank.peer-lost  a peer went away; this rank is not blamed for that either
//   rank.stopped    stop_requested() became true
//   any other id    something failed on this rank's own node
class Control {
 public:
  virtual ~Control() = default;

  // A key-value store that all the ranks share. `lookup` and `minimum` block, and may throw rank.hang or rank.stopped.
  virtual void publish(const std::string& key, const std::string& text) = 0;
  virtual std::string lookup(const std::string& key) = 0;
  // Returns the smallest value that any rank passes for this key. It waits for every rank, so it is also a barrier.
  virtual std::uint64_t minimum(const std::string& key, std::uint64_t value) = 0;

  virtual void announce(const Identity& identity) = 0;
  // Reports that the sweep stops early, at the requested size `max_bytes`. Before the first measurement the reason is a
  // lack of memory, and after it a lack of time.
  virtual void reduced(std::uint64_t max_bytes) = 0;
  virtual void connected(const HostLink& link) = 0;
  virtual void measured(const Measurement& measurement) = 0;
  virtual void report(const HostReport& report) = 0;
  // Reports the error that the engine is about to throw. Call it before a clean-up that may block, because the core
  // blames the node of a rank that stays silent when it is stopped.
  virtual void failed(const std::exception& error) = 0;

  // True once the core has ended the run; the rank is then killed shortly. Cheap, and safe to call from any thread.
  virtual bool stop_requested() const = 0;
};

}  // namespace fabricgate::node
