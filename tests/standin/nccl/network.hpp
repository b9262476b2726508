// NCCL's choice of network, from the environment and the captured tree.
#pragma once

#include <string>
#include <vector>

namespace standin {

struct Network {
  std::string name;
  std::vector<std::string> nics;  // those in use, at least one
  bool gdr = false;
};

// Both log as NCCL does, and throw Failure.
std::string choose_bootstrap_interface();
// With `sockets_only`, the RDMA devices and NCCL_NET are overlooked.
Network choose_network(const std::string& interface, bool sockets_only);

}  // namespace standin
