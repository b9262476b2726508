// hwloc describes the same PCIe tree as sysfs, so this converts it to NodeFacts and calls topology_from_facts.
#include <fmt/format.h>
#include <hwloc.h>

#include <memory>
#include <pugixml.hpp>
#include <sstream>

#include "base/limit.hpp"
#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"
#include "judge/topology/readers.hpp"

namespace fabricgate::judge {
namespace {

using Handle = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// libhwloc does not validate its input, and crashes if an object lacks one of its CPU sets or NUMA node sets.
void require_sets(pugi::xml_node parent, bool has_node_sets) {
  for (const pugi::xml_node object : parent.children("object")) {
    const std::string_view type = object.attribute("type").value();
    if (has(std::array{"Bridge", "PCIDev", "OSDev", "Misc"}, type)) continue;
    for (const char* set : {"cpuset", "complete_cpuset", "nodeset", "complete_nodeset"}) {
      if (*object.attribute(set).value() != '\0' || (!has_node_sets && contains(set, "nodeset"))) continue;
      refuse_topology_file(fmt::format("an hwloc object of type '{}' has no {}", type, set));
    }
    require_sets(object, has_node_sets);
  }
}

Handle load(const pugi::xml_document& document) {
  const pugi::xml_node root = document.document_element();
  if (root.child("object").empty())
    refuse_topology_file("<topology> has no <object>, so this is not an hwloc topology");
  require_sets(root, !root.attribute("version").empty());
  // Write the XML out again without its comments, because libhwloc's own parser stops at a comment.
  std::ostringstream stream;
  root.print(stream);
  const std::string text = stream.str();
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) refuse_topology_file("libhwloc could not start");
  Handle handle(raw, hwloc_topology_destroy);
  if (hwloc_topology_set_io_types_filter(raw, HWLOC_TYPE_FILTER_KEEP_ALL) != 0 ||
      hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
      hwloc_topology_set_xmlbuffer(raw, text.c_str(), static_cast<int>(text.size() + 1)) != 0 ||
      hwloc_topology_load(raw) != 0) {
    refuse_topology_file(fmt::format("libhwloc {} cannot load this XML of version {}", HWLOC_VERSION,
                                     root.attribute("version").as_string("1")));
  }
  return handle;
}

bool is_host_bridge(hwloc_obj_t object) {
  return object->type == HWLOC_OBJ_BRIDGE && object->attr->bridge.upstream_type != HWLOC_OBJ_BRIDGE_PCI;
}

const auto& pci_attributes(hwloc_obj_t object) {
  return object->type == HWLOC_OBJ_BRIDGE ? object->attr->bridge.upstream.pci : object->attr->pcidev;
}

std::string address_of(hwloc_obj_t object) {
  if (is_host_bridge(object)) return "pci";
  const auto& pci = pci_attributes(object);
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func);
}

PciDevice function_of(hwloc_topology_t tree, hwloc_obj_t object) {
  const auto& pci = pci_attributes(object);
  PciDevice function{.address = address_of(object),
                     .vendor = pci.vendor_id,
                     .device = pci.device_id,
                     .class_code = static_cast<std::uint32_t>(pci.class_id) << 8};
  for (hwloc_obj_t above = object->parent; above->type == HWLOC_OBJ_BRIDGE; above = above->parent) {
    function.upstream.insert(function.upstream.begin(), address_of(above));
  }
  // Take the first NUMA node, because a GPU's memory may appear as an extra NUMA node next to the NUMA node of its CPU.
  const hwloc_obj* local = hwloc_get_non_io_ancestor_obj(tree, object);
  if (local->parent != nullptr || hwloc_bitmap_weight(local->nodeset) == 1) {
    if (const int first = hwloc_bitmap_first(local->nodeset); first >= 0) function.numa_node = first;
  }
  return function;
}

bool is_gpu(const PciDevice& function, const GpuVendors& vendors) {
  return (function.vendor == pci::nvidia && pci::kind_of(function) == pci::vga) ||
         std::ranges::any_of(vendors.known, [&](const GpuVendor& vendor) { return vendor.makes(function); });
}

}  // namespace

topo::Topology topology_from_hwloc_xml(const pugi::xml_document& document, const GpuVendors& vendors) {
  Limit{8192, "devices"}.check("the file", document.select_nodes("//object[@pci_busid or @osdev_type]").size());
  const Handle handle = load(document);
  hwloc_topology_t tree = handle.get();
  NodeFacts node;
  for (hwloc_obj_t bridge = nullptr; (bridge = hwloc_get_next_bridge(tree, bridge)) != nullptr;) {
    if (!is_host_bridge(bridge)) node.pci.push_back(function_of(tree, bridge));
  }
  for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_pcidev(tree, object)) != nullptr;) {
    const PciDevice& function = node.pci.emplace_back(function_of(tree, object));
    if (is_gpu(function, vendors)) node.gpus.push_back(function.address);
    for (hwloc_obj_t child = object->io_first_child; child != nullptr; child = child->next_sibling) {
      if (child->type != HWLOC_OBJ_OS_DEVICE || child->name == nullptr) continue;
      if (child->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS) {
        node.ports.push_back({.device = child->name, .pci = function.address});
      } else if (child->attr->osdev.type == HWLOC_OBJ_OSDEV_NETWORK) {
        node.interfaces.push_back({.name = child->name, .pci = function.address});
      }
    }
  }
  return topology_from_facts(node);
}

}  // namespace fabricgate::judge
