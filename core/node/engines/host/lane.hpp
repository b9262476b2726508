#pragma once

#include "node/engines/host/exchange.hpp"
#include "node/engines/host/fabric_link.hpp"
#include "node/engines/host/memory.hpp"
#include "node/engines/host/ring.hpp"
#include "node/engines/pattern.hpp"

namespace fabricgate::node::host {

enum class Placement { out_of_place, in_place };

// A lane's memory and messages, counted in floats. They are the same for every lane of every rank.
struct Capacity {
  std::uint64_t buffer = 0;
  std::uint64_t scratch = 0;
  MessageLengths lengths;
};

// A lane is one thread's share of the work on one NIC: its own connections, and its share of the rank's two buffers.
class Lane {
 public:
  // Call this on the lane's own thread, so that the kernel allocates the memory on its NUMA node.
  Lane(const RankSpec& spec, int rail, Info offer, Capacity capacity, const ProgressMonitor& monitor);

  int rail() const { return rail_; }
  const FabricLink& link() const { return *link_; }
  bool stalled() const { return monitor_.stalled(); }
  Seconds time_waited() const { return poller_.time_waited(); }

  // See FabricLink::connect.
  void connect(const std::vector<std::string>& addresses, std::optional<Seconds> patience);

  void run(const Layout& layout, Placement placement, int times);
  // Runs one operation on the pattern's data, and returns the number of wrong values.
  std::uint64_t run_checked(const Layout& layout, Placement placement, const Pattern& pattern);
  // Sums one value across the ranks. The result is bit-identical on every rank.
  float sum(float value);

  // The next two need a mesh, and the same call from the peer.
  // Returns the peer's value.
  float swap_with(int peer, float value);
  // Sends and receives at least `count` floats at once. Returns the rate at which they arrived.
  double gbs_with(int peer, int crossing, std::uint64_t count);

 private:
  std::span<float> source(Placement placement) const;
  Exchange exchange_for(const Layout& layout, Placement placement) const;

  const RankSpec& spec_;
  int rail_;
  MessageLengths lengths_;
  ProgressMonitor monitor_;
  // The four spans below share one mapping, so that only one region has to be registered with libfabric.
  Pages pages_;
  std::span<float> scratch_;
  std::span<float> input_;
  std::span<float> output_;
  std::span<float> small_;  // for greetings and single values
  std::unique_ptr<FabricLink> link_;
  Poller poller_;
  Ring ring_;
};

}  // namespace fabricgate::node::host
