// The groups of readiness checks, one a file.
#pragma once

#include "judge/readiness/readiness.hpp"

namespace fabricgate::judge::doctor {

struct ComputePort {
  const Nic& nic;
  const RdmaPort& rdma;

  // Equal for ports that should be alike in rate and firmware.
  std::string model() const { return rdma.model + "/" + std::to_string(rdma.device_id); }
};

// One node, as the job will use it.
struct CheckedNode {
  const NodeFacts& node;
  const Env& env;
  std::vector<ComputePort> ports;      // none where the fabric is not RDMA
  std::vector<const PciDevice*> gpus;  // those of the job; none on the host engine
  Engine engine = Engine::nccl;
  int ranks = 1;
};

void check_port_rates(const CheckedNode& checked_node, ReadinessReport& report);
void check_pcie(const CheckedNode& checked_node, ReadinessReport& report);
void check_process(const CheckedNode& checked_node, ReadinessReport& report);
void check_settings(const CheckedNode& checked_node, ReadinessReport& report);
void compare_nodes(const std::vector<CheckedNode>& input, ReadinessReport& report);

void compare_nic_settings(ReadinessReport& report);

// Null for a port whose rate means nothing, or that detection has already faulted for it.
std::optional<double> working_rate(const ComputePort& port);
// The highest working rate among the node's ports of that model.
std::optional<double> best_rate(const CheckedNode& checked_node, const std::string& model);

}  // namespace fabricgate::judge::doctor
