#include "node/facts/links.hpp"

#include "base/process/child.hpp"
#include "fabricgate/pci.hpp"
#include "node/facts/capture.hpp"
#include "node/facts/counters.hpp"
#include "node/facts/kernel_log.hpp"

namespace fabricgate::node {
namespace {

// The tool needs a physical function. In a virtual machine, only its device id shows that a function is virtual.
bool has_cable(const PciDevice& function) {
  constexpr std::uint32_t virtual_function_id = 0x101e;
  return function.driver == "mlx5_core" && function.physical_function.empty() && function.device != virtual_function_id;
}

}  // namespace

LinkFacts collect_link_facts(const std::string& root, const LinkQuery& query, const NodeFacts& facts) {
  if (is_capture_file(root)) return {.counters = read_capture(root).counters};
  const TreePath top = TreePath::top(root);
  LinkFacts links{.boot_id = (top / "proc/sys/kernel/random/boot_id").text(),
                  .uptime_seconds = (top / "proc/uptime").quantity(),
                  .counters = read_port_counters(top, facts.captured, query.counters)};
  std::erase_if(links.counters, [](const PortCounters& port) { return port.values.empty(); });
  if (query.kernel_log) links.kernel_events = read_kernel_events(top, facts.captured);
  if (!query.cables || !facts.captured) return links;
  for (const PciDevice& function : facts.pci) {
    if (!has_cable(function)) continue;
    if (auto output = (top / "commands" / ("mlxlink-" + function.address)).content())
      links.cables.push_back({.pci = function.address, .output = std::move(*output)});
  }
  return links;
}

std::vector<NodeCommand> cable_queries(const NodeFacts& facts) {
  std::string tool = find_program("mlxlink");
  if (tool.empty()) tool = find_program("mstlink");
  std::vector<NodeCommand> queries;
  for (const PciDevice& function : facts.pci) {
    if (tool.empty() || !has_cable(function)) continue;
    queries.push_back({function.address,
                       {tool, "-d", function.address, "-m", "-c", "--rx_fec_histogram", "--show_histogram", "--json"}});
  }
  return queries;
}

}  // namespace fabricgate::node
