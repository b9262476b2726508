// Finds nodes that differ from the majority. If there is no majority, reports the difference and names no node.
#include <array>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/interfaces.hpp"
#include "fabricgate/node_finding.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge::doctor {
namespace {

struct Sample {
  const NodeFacts* node = nullptr;
  std::string value;
  std::string device;
};

struct Trait {
  std::string id;
  std::string name;
  bool less_is_error = false;  // a value below the majority's is an error; each value must start with a number
};

void report_outliers(const Trait& trait, const std::vector<Sample>& samples, ReadinessReport& report) {
  HostsByValue hosts_by_value;
  for (const Sample& sample : samples) hosts_by_value[sample.value].push_back(sample.node->host);
  if (hosts_by_value.size() < 2) return;
  const std::optional<Majority> usual = find_majority(hosts_by_value);
  if (!usual) {
    return report.add({.id = trait.id,
                       .severity = Severity::warning,
                       .message = trait.name + " differs: " + list_values(hosts_by_value)});
  }
  for (const Sample& sample : samples) {
    if (sample.value == usual->value) continue;
    const bool fault = trait.less_is_error && std::stod(sample.value) < std::stod(usual->value);
    report.add(node_finding(*sample.node, sample.device, trait.id, usual->contrast(trait.name, sample.value),
                            /*remedy=*/"", fault ? Severity::error : Severity::warning));
  }
}

// Compares each node's highest rate, and its firmware. A port that is slower than the other ports of the same node is
// already reported elsewhere.
void compare_ports(const std::vector<CheckedNode>& nodes, ReadinessReport& report) {
  std::map<std::string, std::vector<Sample>> rates_by_model;
  std::map<std::string, std::vector<Sample>> firmware_by_model;
  for (const CheckedNode& checked_node : nodes) {
    std::set<std::string> models;
    for (const ComputePort& port : checked_node.ports) {
      if (port.rdma.software) continue;
      models.insert(port.model());
      if (report.can_make("matching NIC firmware", !port.rdma.firmware.empty(), "a NIC reported no firmware version",
                          checked_node.node.host)) {
        firmware_by_model[port.model()].push_back({&checked_node.node, port.rdma.firmware, port.nic.name});
      }
    }
    for (const std::string& model : models) {
      if (const auto rate = best_rate(checked_node, model)) {
        rates_by_model[model].push_back({&checked_node.node, fmt::format("{:g} Gb/s", *rate)});
      }
    }
  }
  for (const auto& [model, samples] : rates_by_model) {
    report_outliers({.id = "nodes.rate"_id, .name = "the compute NICs' rate", .less_is_error = true}, samples, report);
  }
  for (const auto& [model, samples] : firmware_by_model) {
    report_outliers({"nodes.firmware"_id, "NIC firmware"}, samples, report);
  }
}

void compare_versions(const std::vector<CheckedNode>& nodes, ReadinessReport& report) {
  std::map<std::string, std::vector<Sample>> samples_by_name;
  for (const CheckedNode& checked_node : nodes) {
    const NodeFacts& node = checked_node.node;
    report.can_make("matching driver versions", !node.versions.empty(), "the node reported no versions", node.host);
    for (const auto& [name, version] : node.versions) {
      if (checked_node.engine == Engine::nccl || name != checked_node.gpu_vendor.driver_key())
        samples_by_name[name].push_back({&node, version});
    }
    const bool has_version = node.nccl && !node.nccl->version.empty();
    if (checked_node.engine == Engine::nccl &&
        report.can_make("matching NCCL versions", has_version, "NCCL reported no version", node.host)) {
      samples_by_name[checked_node.gpu_vendor.gpus.libraries.collectives].push_back({&node, node.nccl->version});
    }
  }
  for (const auto& [name, samples] : samples_by_name) {
    report_outliers({"nodes.version"_id, "the " + name + " version"}, samples, report);
  }
}

// Drivers of different versions may report different figures for the same hardware.
void compare_capacities(const std::vector<CheckedNode>& nodes, ReadinessReport& report) {
  using Versions = decltype(NodeFacts::versions);
  std::map<std::tuple<std::string, std::string, Versions>, std::vector<Sample>> alike;
  for (const CheckedNode& checked_node : nodes) {
    for (const Capacity& capacity : checked_node.capacities) {
      alike[{capacity.id, capacity.name, checked_node.node.versions}].push_back(
          {&checked_node.node, fmt::format("{} {}", capacity.value, capacity.unit)});
    }
  }
  for (const auto& [key, samples] : alike)
    report_outliers({.id = std::get<0>(key), .name = std::get<1>(key), .less_is_error = true}, samples, report);
}

// These variables name a node's own devices, addresses or files, so they are expected to differ.
bool may_differ_by_node(const std::string& name) {
  return std::ranges::any_of(std::array{"NCCL_IB_HCA", "NCCL_IB_GID_INDEX", "NCCL_IB_ADDR_*", "NCCL_*IFNAME",
                                        "NCCL_HOSTID", "NCCL_DEBUG_FILE", "NCCL_*_DUMP_FILE", "FI_*_IFACE"},
                             [&](const char* pattern) { return matches(pattern, name); });
}

void compare_envs(const std::vector<CheckedNode>& nodes, ReadinessReport& report) {
  std::set<std::string> names;
  for (const CheckedNode& checked_node : nodes) {
    for (const auto& [name, value] : checked_node.env) {
      if (!may_differ_by_node(name)) names.insert(name);
    }
  }
  for (const std::string& name : names) {
    std::vector<Sample> samples;
    for (const CheckedNode& checked_node : nodes) {
      if (!checked_node.node.process) continue;
      const auto setting = checked_node.env.find(name);
      samples.push_back(
          {&checked_node.node, setting == checked_node.env.end() ? "unset" : '"' + setting->second + '"'});
    }
    report_outliers({"nodes.env"_id, name}, samples, report);
  }
}

}  // namespace

std::string Majority::contrast(const std::string& name, const std::string& other) const {
  return fmt::format("{} is {}, but the usual value is {} ({} of {} have it)", name, other, value, sharers, samples);
}

std::optional<Majority> find_majority(const HostsByValue& hosts_by_value) {
  Majority most;
  for (const auto& [value, hosts] : hosts_by_value) {
    most.samples += hosts.size();
    if (hosts.size() <= most.sharers) continue;
    most.value = value;
    most.sharers = hosts.size();
  }
  return 2 * most.sharers > most.samples ? std::optional(most) : std::nullopt;
}

std::string list_values(const HostsByValue& hosts_by_value) {
  constexpr std::size_t most_values = 6;
  std::vector<std::string> parts;
  for (const auto& [value, hosts] : hosts_by_value) {
    if (parts.size() == most_values) {
      parts.push_back("and " + counted(hosts_by_value.size() - most_values, "more value"));
      break;
    }
    const std::set<std::string> distinct(hosts.begin(), hosts.end());
    parts.push_back(value + " on " + fold_hosts({distinct.begin(), distinct.end()}));
  }
  return join(parts, "; ");
}

void compare_nodes(const std::vector<CheckedNode>& nodes, ReadinessReport& report) {
  compare_ports(nodes, report);
  compare_versions(nodes, report);
  compare_capacities(nodes, report);
  compare_envs(nodes, report);
  const auto with_ports = std::ranges::count_if(nodes, [](const CheckedNode& node) { return !node.ports.empty(); });
  report.escalate_unless_on_all_nodes("env.hca-partial"_id, static_cast<std::size_t>(with_ports));
}

}  // namespace fabricgate::judge::doctor
