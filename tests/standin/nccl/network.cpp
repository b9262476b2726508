#include "nccl/network.hpp"

#include <fstream>

#include "fabricgate/text.hpp"
#include "nccl/log.hpp"
#include "nccl/settings.hpp"
#include "staging.hpp"

namespace standin {
namespace {

using namespace fabricgate;

// libibverbs does not list a device whose file in /dev is missing. If the tree has no dev/ at all, list every device.
std::vector<std::string> rdma_devices() {
  auto devices = sorted_entries(staged("sys/class/infiniband"));
  if (sorted_entries(staged("dev")).empty()) return devices;
  const auto nodes = sorted_entries(staged("dev/infiniband"));
  if (nodes.empty()) return {};
  const auto verbs = staged("sys/class/infiniband_verbs");
  for (const std::string& node : sorted_entries(verbs)) {
    if (!has(nodes, node)) std::erase(devices, first_line(verbs / node / "ibdev"));
  }
  return devices;
}

// If the tree has no sys/module, assume that the module is loaded.
bool has_peer_memory() {
  const auto modules = sorted_entries(staged("sys/module"));
  return modules.empty() || (!is_rocm() && has(modules, "nvidia_peermem")) ||
         !sorted_entries(staged("sys/kernel/mm/memory_peers")).empty();
}

bool is_efa(const std::string& device) {
  const auto card = staged("sys/class/infiniband") / device / "device";
  return first_line(card / "vendor") == "0x1d0f" && first_line(card / "device").starts_with("0xefa");
}

std::string plugin_file() {
  const std::string asked = std::filesystem::path(setting("NCCL_NET_PLUGIN")).filename();
  if (asked.empty() && is_rocm()) return "librccl-net.so";
  return asked.empty() ? "libnccl-net.so" : contains(asked, ".so") ? asked : "libnccl-net-" + asked + ".so";
}

// The first folder of the tree on LD_LIBRARY_PATH that has one of Google's plugins. The file holds the network's name.
std::filesystem::path google_folder() {
  for (const std::filesystem::path folder : split(env("LD_LIBRARY_PATH"), ":")) {
    const std::string name = first_line(staged(folder.relative_path()) / "libnccl-net.so");
    if (name == "gIB" || name == "FasTrak") return staged(folder.relative_path());
  }
  return {};
}

// Google's config checker. Each line of the file `enforced` is NAME=VALUE.
void check_config() {
  std::ifstream file(google_folder() / "enforced");
  for (std::string name, value; std::getline(file, name, '=') && std::getline(file, value);) {
    if (setting(name.c_str()) == value) continue;
    fail(ncclInternalError, "shim.cc:101",
         "NCCL/NET (shim) mismatch enforced: " + name + "=" + setting(name.c_str()) + " (expected " + value + ")");
  }
}

Network start_fastrak() {
  info("INIT,NET", "NET/FasTrak 2026-07-28T11:09:08+00:00: Initializing network FasTrak, version: 1.0.17");
  if (!std::filesystem::exists(staged("run/rxdm")))
    fail(ncclInternalError, "fastrak.cc:96", "NET/FasTrak: Timeout: RxDM not ready on eth1");
  const std::vector<std::string> nics = split(setting("NCCL_FASTRAK_IFNAME"), ",");
  if (nics.empty()) fail(ncclInvalidUsage, "fastrak.cc:71", "NET/FasTrak: NCCL_FASTRAK_IFNAME is not set");
  return {.name = "FasTrak", .protocol = Protocol::libfabric, .nics = nics, .supports_gdr = true};
}

// The network that the plugin in this file offers; empty if there is none.
std::string plugin_in(const std::string& file) {
  if (file == "libnccl-net.so" && !google_folder().empty()) return first_line(google_folder() / file);
  const bool has_efa = std::ranges::any_of(sorted_entries(staged("sys/class/infiniband")), is_efa);
  if (file == "libnccl-net-ofi.so" || (file == "libnccl-net.so" && has_efa)) return "Libfabric";
  if (!has(sorted_entries(staged("usr/lib")), file)) return {};
  return file == "libnccl-net-spcx.so" ? "SPCX" : "IBext_v11";
}

std::string load_plugin() {
  if (setting("NCCL_NET_PLUGIN") == "none") return {};
  const std::string file = plugin_file();
  std::string name = plugin_in(file);
  if (name.empty()) {
    info("INIT,NET", "NET/Plugin: Could not find: %s", file.c_str());
  } else {
    info("INIT,NET", "NET/Plugin: Loaded net plugin %s (v11)", name.c_str());
    info("INIT,NET", "Successfully loaded external network plugin %s", file.c_str());
  }
  return name;
}

std::vector<std::string> efa_devices_in_use() {
  const auto named = split(setting("FI_EFA_IFACE"), ",");
  auto devices = rdma_devices();
  std::erase_if(devices, [&](const std::string& device) {
    return !is_efa(device) || !(named.empty() || has(named, "all") || has(named, device));
  });
  if (devices.size() > max_devices) devices.resize(max_devices);
  return devices;
}

std::optional<Network> start_ofi(const std::string& name, const std::string& interface) {
  info("INIT,NET", "NET/OFI Initializing aws-ofi-nccl 1.17.2");
  info("INIT,NET", "NET/OFI Using Libfabric version 2.3");
  auto providers = split(setting("FI_PROVIDER"), ",");
  if (providers.empty()) {
    info("INIT,NET", "NET/OFI Setting provider_filter to efa");
    providers = {"efa"};
  }
  const auto cards = efa_devices_in_use();
  if (has(providers, "efa") && !cards.empty()) {
    info("INIT,NET", "NET/OFI Using transport protocol RDMA (platform set)");
    info("INIT,NET", "NET/OFI Selected provider is efa, fabric is efa-direct (found %zu nics)", cards.size());
    return Network{.name = name, .protocol = Protocol::libfabric, .nics = cards, .supports_gdr = true};
  }
  if (has(providers, "tcp")) {
    info("INIT,NET", "NET/OFI Using transport protocol SENDRECV");
    info("INIT,NET", "NET/OFI Selected provider is tcp, fabric is 127.0.0.0/8 (found 1 nics)");
    return Network{.name = name, .protocol = Protocol::libfabric, .nics = {interface}};
  }
  info("INIT,NET", "NET/OFI No eligible providers were found");
  warn("nccl_net_ofi_init:218", "NET/OFI aws-ofi-nccl initialization failed");
  return std::nullopt;
}

// NCCL opens every device before it applies NCCL_IB_HCA, so it also warns about devices that it would not use.
std::vector<std::string> open_devices(const Faults& faults) {
  std::vector<std::string> opened;
  for (const std::string& device : rdma_devices()) {
    if (has(faults.unopened_nics, device)) {
      warn("misc/ibvwrap.cc:127", "Call to ibv_open_device failed");
      warn("transport/net_ib.cc:715", "NET/IB : Unable to open device %s", device.c_str());
    } else {
      opened.push_back(device);
    }
  }
  return opened;
}

// A vendor's verbs plugin chooses and lists its devices as NCCL's own transport does.
std::optional<Network> start_verbs(const std::string& name, const std::string& interface, const Faults& faults) {
  const std::string filter = setting("NCCL_IB_HCA");
  if (!filter.empty()) info("NET,ENV", "NCCL_IB_HCA set to %s", filter.c_str());
  std::vector<std::string> entries;
  std::vector<std::string> nics;
  for (const std::string& device : open_devices(faults)) {
    const auto ports = staged("sys/class/infiniband") / device / "ports";
    for (const std::string& port : sorted_entries(ports)) {
      const std::string layer = first_line(ports / port / "link_layer");
      if (!first_line(ports / port / "state").starts_with("4") || (layer != "Ethernet" && layer != "InfiniBand") ||
          !admits(filter, device, port) || entries.size() == max_devices) {
        continue;
      }
      const std::string index = std::to_string(entries.size());
      entries.push_back("[" + index + "]" + device + ":" + port + (layer == "Ethernet" ? "/RoCE" : "/IB"));
      nics.push_back(device);
      const int speed = 1000 * std::atoi(first_line(ports / port / "rate").c_str());
      info("NET", "NET/IB : Made virtual device [%s] name=%s speed=%d ndevs=1", index.c_str(), device.c_str(), speed);
    }
  }
  if (entries.empty()) info("INIT,NET", "NET/IB : No device found.");
  entries.emplace_back("[RO];");
  info("INIT,NET", "NET/IB : Using %s OOB %s:127.0.0.1<0>", join(entries, " ").c_str(), interface.c_str());
  if (nics.empty()) return std::nullopt;
  return Network{.name = name, .protocol = Protocol::verbs, .nics = nics, .supports_gdr = has_peer_memory()};
}

std::optional<Network> start_plugin(const std::string& name, const std::string& interface, const Faults& faults) {
  if (faults.has("bad-plugin")) return std::nullopt;
  if (name == "gIB" || name == "FasTrak") {
    check_config();
    return name == "gIB" ? start_verbs(name, interface, faults) : start_fastrak();
  }
  if (name != "SPCX" && name != "IBext_v11") return start_ofi(name, interface);
  info("INIT,NET", "Plugin Path : /usr/lib/%s", plugin_file().c_str());
  return start_verbs(name, interface, faults);
}

std::optional<Network> first_that_starts(const std::string& interface, const Faults& faults) {
  const std::string pinned = faults.has("socket") ? "socket" : lower(setting("NCCL_NET"));
  const auto allowed = [&](const std::string& name) { return pinned.empty() || pinned == lower(name); };
  std::string plugin = load_plugin();
  // NCCL_NET can also select aws-ofi-nccl by its older names.
  if (plugin == "Libfabric") plugin = pinned == "aws libfabric" ? "AWS Libfabric" : pinned == "ofi" ? "OFI" : plugin;
  if (!plugin.empty() && allowed(plugin)) {
    if (auto network = start_plugin(plugin, interface, faults)) return network;
    info("INIT,NET", "Failed to initialize NET plugin %s", plugin.c_str());
  }
  if (allowed("IB") && setting("NCCL_IB_DISABLE") != "1") {
    if (auto network = start_verbs("IB", interface, faults)) return network;
  }
  if (!allowed("Socket")) return std::nullopt;
  info("INIT,NET", "NET/Socket : Using [0]%s:127.0.0.1<0>", interface.c_str());
  return Network{.name = "Socket", .nics = {interface}};
}

}  // namespace

std::string choose_bootstrap_interface() {
  const std::string filter = setting("NCCL_SOCKET_IFNAME");
  auto names = sorted_entries(staged("sys/class/net"));
  if (names.empty()) names = sorted_entries("/sys/class/net");
  std::erase(names, "lo");
  names.emplace_back("lo");
  for (const std::string& name : names) {
    if (filter.size() > 1 ? !admits(filter, name) : !admits("^docker,virbr", name)) continue;
    info("BOOTSTRAP", "Bootstrap: Using %s:127.0.0.1<0>", name.c_str());
    return name;
  }
  fail(ncclInvalidUsage, "bootstrap.cc:115", "Bootstrap : no socket interface found");
}

Network choose_network(const std::string& interface, const Faults& faults) {
  auto network = first_that_starts(interface, faults);
  if (!network) fail(ncclInvalidUsage, "plugin/net.cc:334", "Failed to initialize any NET plugin");
  if (faults.has("nogdr")) network->supports_gdr = false;
  info("INIT,NET", "Initialized NET plugin %s", network->name.c_str());
  info("INIT,NET", "Assigned NET plugin %s to comm", network->name.c_str());
  info("INIT", "Using network %s", network->name.c_str());
  return *network;
}

}  // namespace standin
