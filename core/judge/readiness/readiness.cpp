#include "judge/readiness/readiness.hpp"

#include "base/finding_id.hpp"
#include "fabricgate/pci.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge {
namespace {

std::vector<const PciDevice*> gpus_of_job(const NodeFacts& node) {
  std::vector<const PciDevice*> gpus;
  const bool offered = node.cuda && !node.cuda->devices.empty();
  for (const std::string& address : node.gpus) {
    if (offered && std::ranges::count(node.cuda->devices, address, &CudaDevice::pci) == 0) continue;
    if (const PciDevice* gpu = pci::find(node, address)) gpus.push_back(gpu);
  }
  return gpus;
}

doctor::CheckedNode checked_node_at(const ReadinessInput& input, std::size_t index) {
  const NodeFacts& node = input.nodes[index];
  doctor::CheckedNode checked_node{.node = node,
                                   .env = input.envs[index],
                                   .gpu_vendor = input.gpu_vendors.of(node),
                                   .engine = input.engine,
                                   .ranks = input.ranks_per_node};
  if (input.engine == Engine::nccl) checked_node.gpus = gpus_of_job(node);
  for (const Selection* selection : input.selections) {
    for (const Nic& nic : selection->on_nodes[index].nics) {
      if (const RdmaPort* rdma = doctor::rdma_port_of(node, nic)) checked_node.ports.push_back({nic, *rdma});
    }
  }
  return checked_node;
}

// Returns whether the plugin could make all its checks.
bool ask_plugin(const config::Plugin& plugin, ExamineRequest request, doctor::CheckedNode& checked_node,
                ReadinessReport& report) {
  // The host engine uses no GPU. Hide the GPUs, so that the plugin skips its GPU checks.
  if (checked_node.engine == Engine::host) {
    request.node.gpus.clear();
    request.node.cuda.reset();
  }
  Examination examination = plugin.examine(request);
  for (Finding& finding : examination.findings) report.add(std::move(finding));
  report.nics.insert(report.nics.end(), examination.nics.begin(), examination.nics.end());
  std::ranges::move(examination.capacities, std::back_inserter(checked_node.capacities));
  for (const LeftOut& gap : examination.not_checked) report.missed(gap.name, gap.reason, checked_node.node.host);
  return examination.not_checked.empty();
}

void ask_plugins(const ReadinessInput& input, std::size_t index, doctor::CheckedNode& checked_node,
                 ReadinessReport& report) {
  const auto ask = [&](const config::Plugin& plugin, const Selection& selection, bool has_devices) {
    const ExamineRequest request{checked_node.node, selection.on_nodes[index], checked_node.env,
                                 selection.choice.parameters, input.thorough};
    if (ask_plugin(plugin, request, checked_node, report) && has_devices) report.made(plugin.name() + "'s own checks");
  };
  for (const Selection* selection : input.selections) {
    if (!selection->on_nodes[index].found) continue;
    const Description& fabric = selection->plugin->description();
    ask(*selection->plugin, *selection, !checked_node.ports.empty() || fabric.benchmark);
    doctor::check_env_script(checked_node, fabric, report);
  }
  if (input.engine != Engine::nccl || checked_node.gpu_vendor.plugin == nullptr || input.selections.empty()) return;
  const auto has_nics = [&](const Selection* selection) { return !selection->on_nodes[index].nics.empty(); };
  const auto network = std::ranges::find_if(input.selections, has_nics);
  ask(*checked_node.gpu_vendor.plugin, network != input.selections.end() ? **network : *input.selections.front(), true);
}

}  // namespace

ReadinessReport report_readiness(const ReadinessInput& input) {
  ReadinessReport report;
  std::vector<doctor::CheckedNode> checked_nodes;
  for (std::size_t index = 0; index < input.nodes.size(); ++index) {
    doctor::CheckedNode& checked_node = checked_nodes.emplace_back(checked_node_at(input, index));
    doctor::check_port_rates(checked_node, report);
    doctor::check_pcie(checked_node, report);
    doctor::check_process(checked_node, report);
    doctor::check_settings(checked_node, report);
    ask_plugins(input, index, checked_node, report);
  }
  if (checked_nodes.size() > 1) {
    doctor::compare_nodes(checked_nodes, report);
    doctor::compare_mtus(input, report);
  }
  doctor::compare_nic_settings(report);
  return report;
}

std::vector<Finding> check_link_speeds(const NodeFacts& node, const Selection& selection, const GpuVendors& vendors) {
  const std::vector<NodeFacts> nodes{node};
  const ReadinessInput input{.nodes = nodes, .gpu_vendors = vendors, .selections = {&selection}, .envs = {Env()}};
  const doctor::CheckedNode checked_node = checked_node_at(input, 0);
  ReadinessReport report;
  doctor::check_port_rates(checked_node, report);
  doctor::check_pcie(checked_node, report);
  std::vector<Finding> findings = report.findings();
  std::erase_if(findings, [](const Finding& one) { return one.id != "port.slow"_id && one.id != "pcie.link"_id; });
  return findings;
}

std::vector<Finding> check_readiness(const ReadinessInput& input) {
  return report_readiness(input).findings();
}

}  // namespace fabricgate::judge
