// Which algorithm an all-reduce takes and over which links, as the log tells it. The data always goes through Exchange.
#pragma once

#include <set>

#include "nccl/exchange.hpp"
#include "nccl/network.hpp"

namespace standin {

enum class Algorithm { ring, tree, nvls, nvls_tree };

class Routes {
 public:
  // Logs what init logs about the topology. This and `take` throw Failure.
  Routes(const void* comm, int rank, std::vector<Member> members, Network network, bool always_ring);

  // Picks an algorithm for one operation, and connects it on first use.
  void take(std::size_t bytes);
  bool uses_network() const { return nodes_.size() > 1; }

 private:
  void group_into_nodes();
  void log_topology() const;
  Algorithm pick(std::size_t bytes) const;
  void connect(Algorithm algorithm);
  std::vector<int> ring_of(int channel) const;
  void log_link(int channel, int from, int to) const;
  int local_rank() const;

  const void* comm_;
  int rank_;
  std::vector<Member> members_;
  Network network_;
  bool mnnvl_ = false;
  bool nvls_ = false;
  int channels_ = 2;
  std::vector<std::vector<int>> nodes_;  // the ranks that reach each other without the network
  std::vector<std::size_t> node_of_;
  std::set<Algorithm> allowed_;
  std::set<Algorithm> connected_;
};

}  // namespace standin
