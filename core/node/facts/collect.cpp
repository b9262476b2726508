#include "node/facts/collect.hpp"

#include <sys/utsname.h>

#include "base/error.hpp"
#include "config/site/site.hpp"
#include "node/facts/capture.hpp"
#include "node/facts/interfaces.hpp"
#include "node/facts/pci.hpp"
#include "node/facts/probes.hpp"
#include "node/facts/rdma.hpp"
#include "node/facts/serials.hpp"
#include "node/facts/switch_ports.hpp"
#include "node/facts/system.hpp"

namespace fabricgate::node {
namespace {

void read_identity(const TreePath& top, NodeFacts& facts) {
  if (facts.captured) {
    facts.host = (top / "proc/sys/kernel/hostname").text();
    facts.architecture = (top / "proc/sys/kernel/arch").text();
  } else if (utsname system{}; uname(&system) == 0) {
    facts.host = system.nodename;
    facts.architecture = system.machine;
  }
}

// What the agent would learn from CUDA and from the neighbours on a live node.
void read_saved_answers(const TreePath& top, NodeFacts& facts) {
  read_probes(top, {.files = {"/proc/driver/nvidia/gpus/*/information"}}, facts);
  std::map<std::string, std::string> answers;
  for (const NodeCommand& query : switch_port_queries(facts))
    answers[query.name] = (top / "commands" / query.name).text();
  set_switch_ports(answers, facts);
}

}  // namespace

NodeFacts collect_facts(const std::string& root, const Probes& probes, const GpuVendors& vendors) {
  if (is_capture_file(root)) return read_capture(root).facts;
  NodeFacts facts{.captured = !root.empty()};
  const TreePath top = TreePath::top(root);
  if (facts.captured && !(top / "sys").is_folder()) {
    throw Error("input.root"_id,
                "the root " + root + (top ? " has no sys/ folder" : " is not a folder that can be read"),
                "Give --root a folder that holds a node's captured sys/, and its dev/ and proc/ if you have them.");
  }
  read_identity(top, facts);
  PciFolders pci = find_pci_folders(top, facts.captured);
  facts.ports = read_rdma_ports(top, facts.captured, pci);
  // If a capture omits sys/kernel/iommu_groups, a missing group does not prove that the device has no IOMMU.
  const bool shows_groups = !facts.captured || top / "sys/kernel/iommu_groups";
  for (const auto& [address, folder] : pci) {
    PciDevice& device = facts.pci.emplace_back(read_pci_device(address, folder));
    if (shows_groups && device.iommu.empty() && folder.link_name("iommu_group").empty()) device.iommu = "none";
  }
  facts.gpus = find_gpus(top, facts.pci, vendors);
  const GpuVendor& vendor = vendors.of(facts);
  facts.interfaces = facts.captured ? captured_interfaces(top, pci) : live_interfaces(top);
  mark_default_routes(top, facts);
  read_vital_product_data(pci, facts);
  read_system(top, vendor.gpus.driver, facts);
  config::read_site(top, vendor.gpus, facts);
  if (!facts.captured) {
    std::vector<std::string> variables = probes.env;
    variables.insert(variables.end(), vendor.probes.env.begin(), vendor.probes.env.end());
    facts.process = read_process(top, variables);
    config::add_own_site(vendor.gpus, facts);
  }
  read_probes(top, probes, facts);
  read_probes(top, vendor.probes, facts);
  if (facts.captured) read_saved_answers(top, facts);
  return facts;
}

}  // namespace fabricgate::node
