#include "fabricgate/images.hpp"
#include "fabricgate/interfaces.hpp"
#include "fabricgate/libfabric.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/plugin.hpp"
#include "samples.hpp"

namespace {

using namespace fabricgate;

std::vector<Carrier> carriers() {
  std::vector<Carrier> all = libfabric_carriers({"tcp", "sockets", "net"});
  all.insert(all.begin(), Carrier{.network = "Socket"});
  return all;
}

Nic nic_of(const NetInterface& interface) {
  Nic nic{.name = interface.name, .pci = interface.pci, .interface = interface.name};
  if (!interface.addresses.empty()) {
    nic.address = interface.addresses.front();
  } else if (interface.loopback) {
    nic.address = "127.0.0.1";
  }
  return nic;
}

void add_named(const NodeFacts& node, const std::string& name, Detection& detection) {
  const auto interface = std::ranges::find_if(
      node.interfaces, [&](const NetInterface& candidate) { return lower(candidate.name) == lower(trim(name)); });
  if (interface == node.interfaces.end()) {
    std::vector<std::string> known;
    known.reserve(node.interfaces.size());
    for (const NetInterface& other : node.interfaces) known.push_back(other.name);
    detection.findings.push_back(node_finding(node, name, "nic.unknown", "the node has no interface named " + name,
                                              "Correct --nics or the recipe. Its interfaces are " + join(known) + "."));
    return;
  }
  if (std::ranges::count(detection.nics, interface->name, &Nic::name) > 0) return;
  Nic& nic = detection.nics.emplace_back(nic_of(*interface));
  nic.usable = interface->up && has_address(node, *interface);
  if (!interface->up) {
    detection.findings.push_back(
        node_finding(node, nic.name, "port.down", nic.name + " is down",
                     "Check its cable, and enable it with `ip link set " + nic.name + " up`."));
  } else if (!nic.usable) {
    detection.findings.push_back(node_finding(node, nic.name, "port.no-address", nic.name + " has no IP address",
                                              "Give it an address that is not link-local, or name another interface."));
  }
}

void add_default(const NodeFacts& node, Detection& detection) {
  const NetInterface* interface = socket_interface(node, value_of(site_env(node), "NCCL_SOCKET_IFNAME"));
  if (interface == nullptr) interface = socket_interface(node);
  if (interface != nullptr) {
    detection.nics.push_back(nic_of(*interface));
  } else if (node.captured) {
    detection.nics.push_back(nic_of({.name = "lo", .loopback = true}));
  } else {
    add_named(node, "lo", detection);  // even loopback is unusable; this reports why
  }
}

std::vector<std::string> names_of(const std::vector<Nic>& nics) {
  std::vector<std::string> names;
  names.reserve(nics.size());
  for (const Nic& nic : nics) names.push_back(nic.name);
  return names;
}

struct Socket {
  static Description describe() {
    // No banner is expected, because NCCL's socket transport and libfabric's socket providers have no log line in
    // common. The logged connections are the proof instead.
    return {.name = "socket",
            .class_ = "net",
            .summary = "TCP sockets, the baseline",
            .detection = "always present; selected when the node has no RDMA fabric",
            .fallback = true,
            .env = {{"NCCL_NET", "Socket"}},
            .image = ngc_image(),
            .forbidden_banners = {"via NET/IB"},
            .carriers = carriers(),
            .provider = "tcp"};
  }

  static Detection detect(const DetectRequest& request) {
    Detection detection{.found = true, .line_rate_basis = "TCP is limited by the CPU, not by a line rate"};
    for (const std::string& name : request.nics) add_named(request.node, name, detection);
    if (request.nics.empty()) add_default(request.node, detection);
    detection.reason = "TCP is always present";
    if (!detection.nics.empty()) detection.reason += ", here on " + join(names_of(detection.nics));
    return detection;
  }

  static Workload workload(const WorkloadRequest& request) {
    const bool site_chose = !value_of(request.env, "NCCL_SOCKET_IFNAME").empty() && !request.detection.only_these;
    if (request.detection.nics.empty() || site_chose) return {};
    return {.env = {{"NCCL_SOCKET_IFNAME", "=" + join(names_of(request.detection.nics), ",")}}};
  }

  static Samples samples() { return socket_samples(); }
};

}  // namespace

FABRICGATE_PLUGIN(Socket)
