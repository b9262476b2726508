// NCCL's choice of network, from the environment and the captured tree.
#pragma once

#include <string>
#include <vector>

#include "nccl/faults.hpp"
#include "nccl/member.hpp"

namespace standin {

struct Network {
  std::string name;
  Protocol protocol = Protocol::socket;
  std::vector<std::string> nics;  // the NICs that were opened; never empty
  bool supports_gdr = false;
};

// Both log as NCCL does, and throw Failure.
std::string choose_bootstrap_interface();
Network choose_network(const std::string& interface, const Faults& faults);

}  // namespace standin
