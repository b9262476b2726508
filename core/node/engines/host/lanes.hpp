#pragma once

#include "node/engines/host/cores.hpp"
#include "node/engines/host/lane.hpp"
#include "node/engines/host/lane_threads.hpp"

namespace fabricgate::node::host {

// All the lanes of one rank. Lane i runs on rail i modulo the number of rails.
class Lanes {
 public:
  // The memory that a rank may need besides its two buffers.
  static constexpr std::uint64_t overhead_bytes = 64U << 20U;

  // `offers` has one entry for each rail. The ranks agree on the number of lanes and on the messages' length. Throws
  // Error "host.open-files".
  Lanes(const RankSpec& spec, Control& control, const std::vector<Info>& offers, std::uint64_t largest_bytes);

  std::size_t size() const { return lanes_.size(); }
  Lane& operator[](std::size_t index) const { return *lanes_[index]; }
  // Runs the job on every lane's thread, and waits for them all.
  void each(const std::function<void(Lane&, std::size_t index)>& job);

  // How many lanes share an operation. A small one uses fewer, since more would only add to its latency.
  std::size_t sharing(std::uint64_t bytes) const;
  // Sums a value across the ranks, which also makes it a barrier.
  float sum(float own);
  // Everything but Effort::busy.
  const Effort& effort() const { return effort_; }

 private:
  const RankSpec& spec_;
  LanePlan plan_;
  Effort effort_;
  LaneThreads threads_;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

}  // namespace fabricgate::node::host
