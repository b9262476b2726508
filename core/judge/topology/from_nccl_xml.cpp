#include <pugixml.hpp>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "judge/topology/readers.hpp"

namespace fabricgate::judge {
namespace {

void read_ports(pugi::xml_node nic, topo::Device& device) {
  bool any_capable = false;
  for (const pugi::xml_node net : nic.children("net")) {
    const std::string name = net.attribute("name").value();
    if (!name.empty() && !has(device.names, name)) device.names.push_back(name);
    any_capable = any_capable || net.attribute("gdr").as_bool(true);
    device.data_direct = device.data_direct || name.ends_with("_dma");
  }
  device.gdr_capable = any_capable || nic.child("net").empty();
}

void read_function(pugi::xml_node element, int numa_node, std::vector<topo::Switch> chain, topo::Topology& topology) {
  const std::string address = lower(trim(element.attribute("busid").value()));
  if (address.empty()) refuse_topology_file("a <pci> element has no busid");
  const std::string kind = element.attribute("class").value();
  if (!element.child("pci").empty() || kind.starts_with("0x0604")) {
    chain.push_back({address, element.attribute("vendor").as_uint(), element.attribute("device").as_uint()});
    for (const pugi::xml_node child : element.children("pci")) read_function(child, numa_node, chain, topology);
    return;
  }
  topo::Device device{.address = address, .switches = topo::flatten(chain)};
  if (numa_node >= 0) device.numa_node = numa_node;
  if (const pugi::xml_node gpu = element.child("gpu"); !gpu.empty() || kind.starts_with("0x03") || kind == "0x120000") {
    device.c2c = !gpu.child("c2c").empty();
    device.gdr_capable = gpu.attribute("gdr").as_bool(true);
    topology.gpus.push_back(std::move(device));
  } else if (const pugi::xml_node nic = element.child("nic"); !nic.empty() || kind.starts_with("0x02")) {
    read_ports(nic, device);
    topology.nics.push_back(std::move(device));
  } else {
    topology.others.push_back(std::move(device));
  }
}

void read_cpu(pugi::xml_node cpu, topo::Topology& topology) {
  const auto numa_node = to_number<int>(trim(cpu.attribute("numaid").value()));
  if (!numa_node) refuse_topology_file("a <cpu> element has no numaid");
  for (const pugi::xml_node function : cpu.children("pci")) read_function(function, *numa_node, {}, topology);
  for (const pugi::xml_node nic : cpu.children("nic")) {
    topo::Device device{.numa_node = *numa_node >= 0 ? numa_node : std::nullopt};
    read_ports(nic, device);
    if (!device.names.empty()) topology.nics.push_back(std::move(device));
  }
}

}  // namespace

topo::Topology topology_from_nccl_xml(const pugi::xml_document& document) {
  const pugi::xml_node system = document.document_element();
  if (system.child("cpu").empty()) refuse_topology_file("<system> has no <cpu>, so this is not an NCCL topology");
  topo::Topology topology;
  const std::string_view host = system.child("cpu").attribute("host_hash").value();
  bool has_other_hosts = false;
  for (const pugi::xml_node cpu : system.children("cpu")) {
    if (host == cpu.attribute("host_hash").value()) {
      read_cpu(cpu, topology);
    } else {
      has_other_hosts = true;
    }
  }
  if (has_other_hosts) {
    topology.findings.push_back({.id = "topo.several-hosts"_id,
                                 .severity = Severity::info,
                                 .message = "the file covers several hosts; only the first is shown"});
  }
  return topology;
}

}  // namespace fabricgate::judge
