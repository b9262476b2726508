#include "xgmi.hpp"

#include <cstdio>
#include <set>

#include "fabricgate/node_finding.hpp"
#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"
#include "models.hpp"

namespace fabricgate::amd {
namespace {

constexpr std::string_view topology = "/sys/class/kfd/kfd/topology/nodes/";
constexpr std::uint64_t xgmi_type = 11;

using Properties = std::map<std::string, std::uint64_t>;
using Peers = std::map<std::string, std::set<std::string>>;

struct Mesh {
  std::string model;
  std::set<std::string> gpus;
  std::map<std::pair<std::string, std::string>, std::uint64_t> rates;  // in MB/s, for each direction that has a link
};

Properties read_properties(const std::string& text) {
  Properties properties;
  for (const std::string& line : split(text, "\r\n")) {
    const std::vector<std::string> words = split(line, " \t");
    if (words.size() == 2) properties[words[0]] = to_number<std::uint64_t>(words[1]).value_or(0);
  }
  return properties;
}

// Leaves out the function number, which tells a GPU's partitions apart.
std::string address_of(Properties& gpu) {
  const auto location = static_cast<unsigned>(gpu["location_id"]);
  std::array<char, 32> text{};
  (void)std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.0", static_cast<unsigned>(gpu["domain"]),
                      (location >> 8U) & 0xffU, (location >> 3U) & 0x1fU);
  return text.data();
}

// The driver refuses to show a container the GPUs that it was not given, so those are left out.
Mesh read_mesh(const NodeFacts& node) {
  Mesh mesh;
  std::map<std::string, std::string> gpu_of_node;
  std::vector<std::pair<std::string, Properties>> links;
  for (const auto& [path, file] : node.files) {
    if (!path.starts_with(topology)) continue;
    const std::vector<std::string> parts = split(path.substr(topology.size()), "/");
    Properties properties = read_properties(file.content);
    if (parts.size() > 2 && properties["type"] == xgmi_type) links.emplace_back(parts[0], properties);
    if (parts.size() != 2 || properties["vendor_id"] != pci::amd) continue;
    for (const Model& model : meshed_models) {
      if (properties["device_id"] != model.device && properties["device_id"] != model.virtual_function) continue;
      mesh.model = model.name;
      mesh.gpus.insert(gpu_of_node[parts[0]] = address_of(properties));
    }
  }
  for (auto& [from, link] : links) {
    const std::string one = gpu_of_node[from];
    const std::string other = gpu_of_node[std::to_string(link["node_to"])];
    if (one.empty() || other.empty() || one == other) continue;
    mesh.rates[{one, other}] = std::max(mesh.rates[{one, other}], link["max_bandwidth"]);
  }
  return mesh;
}

// Starts with the GPU that has the most bad links, so that a GPU which lost them all is named once. One bad link may be
// the fault of either end, so it names no device.
void report(const NodeFacts& node, Peers bad, const std::string& fault, Examination& examination) {
  while (!bad.empty()) {
    const auto worst = std::ranges::max_element(bad, {}, [](const auto& entry) { return entry.second.size(); });
    const auto [gpu, peers] = *worst;
    bad.erase(worst);
    if (peers.empty()) return;
    for (const std::string& peer : peers) bad[peer].erase(gpu);
    examination.findings.push_back(node_finding(node, peers.size() > 1 ? gpu : "", "gpu.link",
                                                "the GPU at " + gpu + " has " + fault + " to " + join(peers)));
  }
}

}  // namespace

std::vector<std::string> xgmi_files() {
  return {std::string(topology) + "*/properties", std::string(topology) + "*/io_links/*/properties"};
}

void check_xgmi(const NodeFacts& node, Examination& examination) {
  if (node.gpus.size() < 2) return;
  const Mesh mesh = read_mesh(node);
  if (mesh.gpus.size() < 2)
    return examination.not_checked.push_back(
        {"XGMI links", "the driver shows no two GPUs of a model whose links are known"});
  const auto compare_with_peers = [&](std::uint64_t rate) {
    examination.capacities.push_back(
        {"gpu.link", "the XGMI rate of the " + mesh.model, static_cast<double>(rate), "MB/s"});
  };
  if (mesh.rates.empty()) {
    // A hypervisor may hand out GPUs without their links, so only its peers can show that a virtual machine lost them.
    const bool is_virtual = node.virtual_machine == true;
    if (is_virtual) compare_with_peers(0);
    return examination.findings.push_back(node_finding(node, "", "gpu.link", "no two GPUs are joined by XGMI", "",
                                                       is_virtual ? Severity::warning : Severity::error));
  }
  const std::uint64_t best =
      std::ranges::max_element(mesh.rates, {}, [](const auto& link) { return link.second; })->second;
  // A listed link with a rate of 0 has an unknown rate, which cannot be compared.
  if (best != 0) compare_with_peers(best);
  Peers lost;
  Peers slow;
  for (const std::string& one : mesh.gpus) {
    for (const std::string& other : mesh.gpus) {
      const auto rate = mesh.rates.find({one, other});
      if (one == other || (rate != mesh.rates.end() && rate->second == best)) continue;
      Peers& bad = rate == mesh.rates.end() ? lost : slow;
      bad[one].insert(other);
      bad[other].insert(one);
    }
  }
  report(node, lost, "no XGMI link", examination);
  report(node, slow, "less than the other links' " + std::to_string(best) + " MB/s over XGMI", examination);
}

}  // namespace fabricgate::amd
