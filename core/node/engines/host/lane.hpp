#pragma once

#include "node/engines/host/fabric_link.hpp"
#include "node/engines/host/memory.hpp"
#include "node/engines/host/ring.hpp"
#include "node/engines/pattern.hpp"

namespace fabricgate::node::host {

enum class Placement { out_of_place, in_place };

// The largest buffer and the longest message, counted in floats. Both are the same on every rank.
struct Capacity {
  std::uint64_t buffer = 0;
  std::uint64_t message = 0;
};

// A lane is one NIC's share of the work: its own ring, and its slice of the rank's two buffers. Each `count` parameter
// is the number of floats in the whole buffer, not in the slice.
class Lane {
 public:
  Lane(const RankSpec& spec, std::size_t index, Info offer, Capacity capacity, const ProgressMonitor& monitor);

  const FabricLink& link() const { return *link_; }
  void connect(const std::string& next_address);
  // Writes to every page, so that the kernel allocates it on the calling thread's NUMA node.
  void touch_memory();

  void all_reduce(std::uint64_t count, Placement placement, int times);
  // Runs one all-reduce of the pattern's data, and returns the number of wrong sums.
  std::uint64_t checked_all_reduce(std::uint64_t count, Placement placement, const Pattern& pattern);
  // Sums one value across the ranks. The result is bit-identical on every rank.
  float sum(float value);

 private:
  std::span<float> source(Placement placement) const;

  std::size_t index_;
  std::size_t lanes_;
  ProgressMonitor monitor_;
  // Holds the scratch slots, the input, the output and one float for `sum`. They share one mapping, so that only one
  // region has to be registered with libfabric.
  Pages pages_;
  std::span<float> input_;
  std::span<float> output_;
  std::unique_ptr<FabricLink> link_;
  Ring ring_;
};

}  // namespace fabricgate::node::host
