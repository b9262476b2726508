// What the NCCL processes of one host logged, in the terms in which hosts are compared.
#pragma once

#include <map>
#include <set>

#include "fabricgate/finding.hpp"

namespace fabricgate::judge {

// A verbs port in NCCL's list of devices.
struct ListedPort {
  std::string device;
  int number = 0;
  std::string link_layer;
  int speed_mbps = 0;  // zero if it was not logged
  bool operator==(const ListedPort&) const = default;
};

// One rank's network connections that are alike in all of this.
struct NetPath {
  int rank = 0;
  int nic = 0;  // the index that channel lines use
  bool sends = false;
  bool gdr = false;
  Quote quote;  // only of a path that lacks GPUDirect
};

// How far NCCL's start-up is seen to have come, in order.
enum class Progress { unknown, found_interface, chose_network, connected };

// A network plugin that NCCL_NET_PLUGIN asked for, and the built-in network that NCCL used in its place.
struct UnusedPlugin {
  std::string name;
  std::string network;
  std::vector<Quote> quotes;
};

struct HostLog {
  std::vector<int> ranks;        // in order
  bool all_ranks_known = false;  // so a rank's place in `ranks` is its local rank
  bool all_ranks_connected = false;
  std::string gpu_model;  // empty without a table
  Progress progress = Progress::unknown;

  std::vector<ListedPort> ports;          // by RDMA device name; empty unless the logs show the whole list
  bool list_is_full = false;              // NCCL had no room for another port
  std::optional<Quote> port_list;         // the line that lists them
  std::map<std::string, Quote> unopened;  // by RDMA device name
  std::string hca_setting;                // NCCL_IB_HCA

  std::vector<NetPath> net_paths;
  // The first line that shows each way between the host's own GPUs.
  std::optional<Quote> nvlink_ring;
  std::optional<Quote> pcie_ring;
  std::optional<Quote> peer_to_peer;
  std::optional<Quote> shared_memory;

  std::optional<UnusedPlugin> unused_plugin;
};

}  // namespace fabricgate::judge
