// Chooses the algorithm and links of an operation, for the log only. The data always goes through Exchange.
#pragma once

#include <map>
#include <set>

#include "nccl/network.hpp"
#include "nccl/operation.hpp"
#include "nccl/rings.hpp"

namespace standin {

enum class Algorithm { ring, tree, nvls, nvls_tree, collnet_chain };

class Routes {
 public:
  // Logs the topology, as NCCL's init does. The constructor and `take` throw Failure.
  Routes(const void* comm, int rank, std::vector<Member> members, Network network);

  // Picks an algorithm for one operation, and connects it or a group's peers on first use. False if a peer will never
  // answer.
  bool take(const Operation& operation);
  bool sends_through(const std::string& nic) const;

 private:
  // The NIC by which a rank sends or receives, and the rank whose GPU is beside it on the way there.
  struct Exit {
    std::size_t nic = 0;
    int relay = 0;
  };

  void group_into_nodes();
  void start_nvls();
  void start_collnet();
  void log_topology() const;
  std::set<Algorithm> allowed_for(Call call) const;
  Algorithm pick(Call call, std::size_t bytes) const;
  void connect(Algorithm algorithm);
  void connect_link(int channel, int from, int to);
  void connect_peers(int from, int to);
  void cross_rails(int from, int to);
  void connect_within_node(int channel, int index, int from, int to) const;
  void connect_over_network(int channel, int index, int from, int to, Exit exit);
  Exit ring_exit(int channel, bool sends) const;
  Exit exit_towards(int from, int to) const;
  void shake_hands(const Member& peer);
  std::vector<int> ring_of(int channel) const;
  const std::vector<int>& own_node() const { return nodes_[node_of_[rank_]]; }
  int local_rank() const;

  const void* comm_;
  int rank_;
  std::vector<Member> members_;
  Network network_;
  bool mnnvl_ = false;
  bool nvls_ = false;
  bool collnet_ = false;
  bool used_pxn_ = false;
  bool lacked_gdr_ = false;
  bool is_stuck_ = false;
  int channels_ = 2;
  std::vector<std::vector<int>> nodes_;  // the ranks that reach each other without the network
  std::vector<std::size_t> node_of_;
  std::map<Call, std::set<Algorithm>> allowed_;
  std::set<Algorithm> connected_;
  std::set<std::pair<int, int>> connected_peers_;
};

}  // namespace standin
