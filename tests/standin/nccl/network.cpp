#include "nccl/network.hpp"

#include "fabricgate/text.hpp"
#include "nccl/log.hpp"
#include "staging.hpp"

namespace standin {
namespace {

using namespace fabricgate;

constexpr std::size_t max_devices = 32;

// The rules of NCCL_IB_HCA and NCCL_SOCKET_IFNAME: [^][=]name[:port],... Names are prefixes unless `=` is given.
bool admits(std::string_view list, const std::string& name, const std::string& port = {}) {
  const bool excluding = list.starts_with('^');
  if (excluding) list.remove_prefix(1);
  const bool exact = list.starts_with('=');
  if (exact) list.remove_prefix(1);
  std::size_t entries = 0;
  bool listed = false;
  while (!list.empty() && entries < max_devices) {
    const std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    const std::string_view wanted = entry.substr(0, entry.find(':'));
    if (wanted.empty()) continue;
    ++entries;
    const bool port_fits = wanted.size() == entry.size() || entry.substr(wanted.size() + 1) == port;
    listed = listed || (port_fits && (exact ? name == wanted : name.starts_with(wanted)));
  }
  return (listed || entries == 0) != excluding;
}

// A tree with no dev/ says nothing about device nodes.
std::vector<std::string> rdma_devices() {
  const bool nodes_missing = !sorted_entries(staged("dev")).empty() && sorted_entries(staged("dev/infiniband")).empty();
  return nodes_missing ? std::vector<std::string>{} : sorted_entries(staged("sys/class/infiniband"));
}

bool is_efa(const std::string& device) {
  const auto card = staged("sys/class/infiniband") / device / "device";
  return first_line(card / "vendor") == "0x1d0f" && first_line(card / "device").starts_with("0xefa");
}

// aws-ofi-nccl counts as installed on a node with EFA, and wherever NCCL_NET_PLUGIN names it.
bool load_ofi_plugin() {
  const std::string asked = env("NCCL_NET_PLUGIN");
  if (asked == "none") return false;
  const bool named = asked == "ofi" || asked.ends_with("libnccl-net-ofi.so");
  const bool by_default = asked.empty() || asked.ends_with("libnccl-net.so");
  if (!named && !(by_default && std::ranges::any_of(sorted_entries(staged("sys/class/infiniband")), is_efa))) {
    info("INIT,NET", "NET/Plugin: Could not find: %s", by_default ? "libnccl-net.so" : asked.c_str());
    return false;
  }
  info("INIT,NET", "NET/Plugin: Loaded net plugin Libfabric (v11)");
  info("INIT,NET", "Successfully loaded external network plugin %s", named ? "libnccl-net-ofi.so" : "libnccl-net.so");
  return true;
}

std::vector<std::string> efa_devices_in_use() {
  const auto named = split(env("FI_EFA_IFACE"), ",");
  auto devices = rdma_devices();
  std::erase_if(devices, [&](const std::string& device) {
    return !is_efa(device) || !(named.empty() || has(named, "all") || has(named, device));
  });
  return devices;
}

std::optional<Network> start_ofi(const std::string& name, const std::string& interface) {
  info("INIT,NET", "NET/OFI Initializing aws-ofi-nccl 1.17.2");
  info("INIT,NET", "NET/OFI Using Libfabric version 2.3");
  auto providers = split(env("FI_PROVIDER"), ",");
  if (providers.empty()) {
    info("INIT,NET", "NET/OFI Setting provider_filter to efa");
    providers = {"efa"};
  }
  const auto cards = efa_devices_in_use();
  if (has(providers, "efa") && !cards.empty()) {
    info("INIT,NET", "NET/OFI Using transport protocol RDMA (platform set)");
    info("INIT,NET", "NET/OFI Selected provider is efa, fabric is efa-direct (found %zu nics)", cards.size());
    return Network{name, cards, true};
  }
  if (has(providers, "tcp")) {
    info("INIT,NET", "NET/OFI Using transport protocol SENDRECV");
    info("INIT,NET", "NET/OFI Selected provider is tcp, fabric is 127.0.0.0/8 (found 1 nics)");
    return Network{name, {interface}};
  }
  info("INIT,NET", "NET/OFI No eligible providers were found");
  warn("nccl_net_ofi_init:218", "NET/OFI aws-ofi-nccl initialization failed");
  info("INIT,NET", "Failed to initialize NET plugin Libfabric");
  return std::nullopt;
}

std::optional<Network> start_verbs(const std::string& interface) {
  if (env("NCCL_IB_DISABLE") == "1") return std::nullopt;
  const std::string filter = env("NCCL_IB_HCA");
  if (!filter.empty()) info("NET,ENV", "NCCL_IB_HCA set to %s", filter.c_str());
  std::vector<std::string> entries;
  std::vector<std::string> nics;
  for (const std::string& device : rdma_devices()) {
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
  if (entries.empty()) {
    info("INIT,NET", "NET/IB : No device found.");
    return std::nullopt;
  }
  info("INIT,NET", "NET/IB : Using %s [RO]; OOB %s:127.0.0.1<0>", join(entries, " ").c_str(), interface.c_str());
  return Network{"IB", nics, true};
}

std::optional<Network> first_that_starts(const std::string& interface, bool sockets_only) {
  const std::string pinned = sockets_only ? "socket" : lower(env("NCCL_NET"));
  const auto allowed = [&](const char* name) { return pinned.empty() || pinned == lower(name); };
  if (load_ofi_plugin()) {
    const char* name = pinned == "aws libfabric" ? "AWS Libfabric" : pinned == "ofi" ? "OFI" : "Libfabric";
    if (auto network = allowed(name) ? start_ofi(name, interface) : std::nullopt) return network;
  }
  if (auto network = allowed("IB") ? start_verbs(interface) : std::nullopt) return network;
  if (!allowed("Socket")) return std::nullopt;
  info("INIT,NET", "NET/Socket : Using [0]%s:127.0.0.1<0>", interface.c_str());
  return Network{"Socket", {interface}};
}

}  // namespace

std::string choose_bootstrap_interface() {
  const std::string filter = env("NCCL_SOCKET_IFNAME");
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

Network choose_network(const std::string& interface, bool sockets_only) {
  auto network = first_that_starts(interface, sockets_only);
  if (!network) fail(ncclInvalidUsage, "plugin/net.cc:334", "Failed to initialize any NET plugin");
  const std::string level = lower(env("NCCL_NET_GDR_LEVEL"));
  if (level == "loc" || level == "0") network->gdr = false;
  info("INIT,NET", "Initialized NET plugin %s", network->name.c_str());
  info("INIT,NET", "Assigned NET plugin %s to comm", network->name.c_str());
  info("INIT", "Using network %s", network->name.c_str());
  return *network;
}

}  // namespace standin
