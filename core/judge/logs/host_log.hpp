// A summary of what one host's NCCL processes logged, for comparing hosts with each other.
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

// A group of one rank's network connections that have the same NIC, direction and GPUDirect state.
struct NetPath {
  int rank = 0;
  int nic = 0;  // the NIC's index in NCCL's channel lines
  bool sends = false;
  bool gdr = false;
  Quote quote;  // set only if the path lacks GPUDirect
};

// How far NCCL's start-up got according to the log, from earliest to latest.
enum class Progress { unknown, found_interface, chose_network, connected };

// A network plugin that NCCL_NET_PLUGIN asked for, and the built-in network that NCCL used in its place.
struct UnusedPlugin {
  std::string name;
  std::string network;
  std::vector<Quote> quotes;
};

// The IP interface that NCCL chose for its bootstrap.
struct Interface {
  std::string name;
  std::string address;
  Quote quote;
};

struct HostLog {
  std::vector<int> ranks;        // in ascending order
  bool all_ranks_known = false;  // if true, a rank's index in `ranks` is its local rank
  bool all_ranks_connected = false;
  std::string gpu_model;  // empty if the log has no results table
  Progress progress = Progress::unknown;
  std::optional<int> nccl_version;
  Quote version_line;
  std::optional<Interface> interface;
  std::map<std::string, std::string> settings;  // the variables that NCCL logged as set

  // NCCL's ports, with their RDMA device names; empty unless the whole list is logged.
  std::vector<ListedPort> ports;
  bool list_is_full = false;              // whether `ports` reached NCCL's limit on ports
  std::optional<Quote> port_list;         // the log line that lists the ports
  std::map<std::string, Quote> unopened;  // the RDMA devices that NCCL could not open
  std::vector<ListedPort> longest_list;   // the most ports that one process listed, even if others logged no list

  std::vector<NetPath> net_paths;
  // For each way in which the host's GPUs can reach each other, the first line that shows it in use.
  std::optional<Quote> nvlink_ring;
  std::optional<Quote> pcie_ring;
  std::optional<Quote> peer_to_peer;
  std::optional<Quote> shared_memory;

  std::optional<UnusedPlugin> unused_plugin;
};

}  // namespace fabricgate::judge
