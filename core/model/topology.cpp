#include "model/topology.hpp"

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline model::topo {
namespace {

constexpr std::uint32_t broadcom_switches = 0x1000;

bool is_pex(const Switch& one) {
  return one.vendor == broadcom_switches && (one.device == 0xc010 || one.device == 0xc030);
}

Path path_in_tree(const Device& gpu, const Device& nic) {
  if (!gpu.address.empty() && gpu.address == nic.address) return Path::loc;
  if (!gpu.switches.empty() && !nic.switches.empty()) {
    if (gpu.switches.back() == nic.switches.back()) return Path::pix;
    if (gpu.switches.front() == nic.switches.front()) return Path::pxb;
  }
  return gpu.numa_node == nic.numa_node ? Path::phb : Path::sys;
}

bool answers_to(const Device& device, const std::string& name) {
  const std::string address = lower(name);
  // lspci leaves out a domain of zero, nvidia-smi pads it to eight digits, and NCCL adds a port to a name.
  return device.address == address || device.address == "0000:" + address || "0000" + device.address == address ||
         has(device.names, name) || has(device.names, name.substr(0, name.find(':')));
}

std::vector<Device> pick(const Topology& topology, const std::vector<std::string>& names, const std::string& option) {
  std::vector<Device> all = topology.gpus;
  all.insert(all.end(), topology.nics.begin(), topology.nics.end());
  all.insert(all.end(), topology.others.begin(), topology.others.end());
  std::vector<Device> picked;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(all, [&](const Device& device) { return answers_to(device, name); });
    if (found == all.end()) {
      throw Error("input.option"_id, "--" + option + ": " + topology.source + " has no device " + name,
                  "Give PCI addresses, as in 0000:1b:00.0, or names that `fabricgate topo` shows.");
    }
    if (std::ranges::find(picked, found->id(), &Device::id) == picked.end()) picked.push_back(*found);
  }
  return picked;
}

}  // namespace

std::vector<std::string> flatten(const std::vector<Switch>& chain) {
  std::vector<std::string> addresses;
  for (std::size_t index = 0; index < chain.size(); ++index) {
    const Switch& upper = chain[index];
    addresses.push_back(upper.address);
    if (index + 1 < chain.size() && is_pex(upper) && is_pex(chain[index + 1]) &&
        upper.device == chain[index + 1].device) {
      ++index;
    }
  }
  return addresses;
}

std::optional<Path> path_between(const Topology& topology, const Device& gpu, const Device& nic) {
  const auto stated = topology.stated.find({gpu.id(), nic.id()});
  if (stated == topology.stated.end() && (!gpu.placed || !nic.placed)) return std::nullopt;
  const Path path = stated == topology.stated.end() ? path_in_tree(gpu, nic) : stated->second;
  if (stated == topology.stated.end() && path == Path::sys && (!gpu.numa_node || !nic.numa_node)) return std::nullopt;
  return path == Path::phb && gpu.c2c ? Path::p2c : path;
}

bool gets_gdr(const Topology& topology, const Device& gpu, const Device& nic, Path level) {
  const auto path = path_between(topology, gpu, nic);
  return path && *path <= level && level != Path::loc && gpu.gdr_capable && nic.gdr_capable;
}

Nearest nearest_nics(const Topology& topology, const Device& gpu) {
  Nearest nearest;
  for (const Device& nic : topology.nics) {
    const auto path = path_between(topology, gpu, nic);
    if (!path) continue;
    if (!nearest.path || *path < *nearest.path) nearest = {path, {}};
    if (path == nearest.path) nearest.nics.push_back(&nic);
  }
  return nearest;
}

std::vector<Path> levels_of(const Topology& topology) {
  std::vector<Path> levels{Path::loc, Path::pix, Path::pxb, Path::p2c, Path::phb, Path::sys};
  if (std::ranges::none_of(topology.gpus, &Device::c2c)) std::erase(levels, Path::p2c);
  return levels;
}

bool is_flat_guest(const Topology& topology) {
  return topology.virtual_machine && !topology.gpus.empty() &&
         std::ranges::all_of(topology.gpus, [](const Device& gpu) { return gpu.switches.empty(); });
}

void choose(Topology& topology, const std::vector<std::string>& gpus, const std::vector<std::string>& nics) {
  std::vector<Device> chosen_gpus = pick(topology, gpus, "gpus");
  std::vector<Device> chosen_nics = pick(topology, nics, "nics");
  if (!gpus.empty()) topology.gpus = std::move(chosen_gpus);
  if (!nics.empty()) topology.nics = std::move(chosen_nics);
}

}  // namespace fabricgate::inline model::topo
