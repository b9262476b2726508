// The groups of readiness checks. Each group has its own file.
#pragma once

#include "judge/readiness/readiness.hpp"

namespace fabricgate::judge::doctor {

struct ComputePort {
  const Nic& nic;
  const RdmaPort& rdma;

  // Ports with the same model() should have the same rate and firmware.
  std::string model() const { return rdma.model + "/" + std::to_string(rdma.device_id) + "/" + rdma.link_layer; }
};

// One node, as the job will use it.
struct CheckedNode {
  const NodeFacts& node;
  const Env& env;
  const GpuVendor& gpu_vendor;
  std::vector<ComputePort> ports;      // empty if the fabric does not use RDMA
  std::vector<const PciDevice*> gpus;  // the GPUs that the job uses; empty for the host engine
  Engine engine = Engine::nccl;
  int ranks = 1;
  std::vector<Capacity> capacities;  // as the plugins read them
};

void check_port_rates(const CheckedNode& checked_node, ReadinessReport& report);
void check_pcie(const CheckedNode& checked_node, ReadinessReport& report);
void check_process(const CheckedNode& checked_node, ReadinessReport& report);
void check_settings(const CheckedNode& checked_node, ReadinessReport& report);
void check_env_script(const CheckedNode& checked_node, const Description& fabric, ReadinessReport& report);
void compare_nodes(const std::vector<CheckedNode>& nodes, ReadinessReport& report);
void compare_mtus(const ReadinessInput& input, ReadinessReport& report);
void compare_nic_settings(ReadinessReport& report);

using HostsByValue = std::map<std::string, std::vector<std::string>>;

// A value that more than half of the samples have.
struct Majority {
  std::string value;
  std::size_t sharers = 0;
  std::size_t samples = 0;

  // Says that `name` has another value than this one.
  std::string contrast(const std::string& name, const std::string& other) const;
};
std::optional<Majority> find_majority(const HostsByValue& hosts_by_value);
// As in "1500 on gpu01; 9000 on gpu02".
std::string list_values(const HostsByValue& hosts_by_value);

// Null for a NIC with no RDMA device.
const RdmaPort* rdma_port_of(const NodeFacts& node, const Nic& nic);
// The MTU that limits the job's packets on this NIC. Null for loopback, and for RDMA over anything but Ethernet.
std::optional<int> mtu_of(const NodeFacts& node, const Nic& nic);
// As in "Gen5".
std::string pcie_generation(double gts);

// The port's rate in Gb/s. Null for a software port, whose rate is meaningless, and for a port that is down or whose
// link has not trained. Detection has already reported those two faults.
std::optional<double> working_rate(const ComputePort& port);
// The highest working rate among the node's ports of that model.
std::optional<double> best_rate(const CheckedNode& checked_node, const std::string& model);

}  // namespace fabricgate::judge::doctor
