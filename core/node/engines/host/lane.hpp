#pragma once

#include "node/engines/host/fabric_link.hpp"
#include "node/engines/host/memory.hpp"
#include "node/engines/host/ring.hpp"
#include "node/engines/pattern.hpp"

namespace fabricgate::node::host {

enum class Placement { out_of_place, in_place };

// The same on every rank, in floats.
struct Capacity {
  std::uint64_t buffer = 0;
  std::uint64_t message = 0;
};

// The ring on one NIC, with its slice of the rank's two buffers. Each `count` is that of the whole buffer.
class Lane {
 public:
  Lane(const RankSpec& spec, std::size_t index, Info offer, Capacity capacity, const Watch& watch);

  const FabricLink& link() const { return *link_; }
  void connect(const std::string& next_address);
  // Faults the pages in, near the calling thread.
  void touch_memory();

  void all_reduce(std::uint64_t count, Placement placement, int times);
  // One operation on the pattern's data. Returns how many sums are wrong.
  std::uint64_t checked_all_reduce(std::uint64_t count, Placement placement, const Pattern& pattern);
  // Every rank gets the very same bits.
  float sum(float value);

 private:
  std::span<float> source(Placement placement) const;

  std::size_t index_;
  std::size_t lanes_;
  Watch watch_;
  // One mapping, so one registration: the landing slots, the input, the output and one float for `sum`.
  Pages pages_;
  std::span<float> input_;
  std::span<float> output_;
  std::unique_ptr<FabricLink> link_;
  Ring ring_;
};

}  // namespace fabricgate::node::host
