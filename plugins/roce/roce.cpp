#include "fabricgate/plugin.hpp"
#include "fabricgate/verbs.hpp"
#include "fabricgate/verbs_readiness.hpp"
#include "fabricgate/verbs_samples.hpp"
#include "gid_settings.hpp"
#include "host/settings.hpp"
#include "profile.hpp"

namespace {

using namespace fabricgate;

// RoCE takes its packet size from the interface's MTU, so a smaller MTU at one end slows a connection or drops packets.
void check_mtu(const ExamineRequest& request, Examination& examination) {
  std::vector<std::pair<const Nic*, int>> mtus;
  int largest = 0;
  for (const Nic& nic : request.detection.nics) {
    if (!nic.usable) continue;
    const NetInterface* interface = find_interface(request.node, nic.interface);
    if (interface == nullptr || !interface->mtu) {
      examination.not_checked.push_back({"MTU", "a compute NIC's interface does not report its MTU"});
      continue;
    }
    mtus.emplace_back(&nic, *interface->mtu);
    largest = std::max(largest, *interface->mtu);
  }
  for (const auto& [nic, mtu] : mtus) {
    if (mtu == largest) continue;
    examination.findings.push_back(node_finding(request.node, nic->name, "port.mtu",
                                                nic->interface + " has an MTU of " + std::to_string(mtu) +
                                                    ", but another compute NIC has " + std::to_string(largest),
                                                /*remedy=*/"", Severity::warning));
  }
}

void check_provider(const ExamineRequest& request, Examination& examination) {
  const auto provider = request.env.find("FI_PROVIDER");
  if (provider == request.env.end() || lower(trim(provider->second)) != "efa") return;
  examination.findings.push_back(node_finding(
      request.node, "", "env.provider", "FI_PROVIDER=" + provider->second + " is set, but this fabric is RoCE, not EFA",
      /*remedy=*/"", Severity::warning));
}

struct Roce {
  static Description describe() {
    Description description = rdma::verbs_description(rdma::Fabric::roce);
    description.name = "roce";
    description.class_ = "net";
    description.summary = "RDMA over Converged Ethernet, version 2";
    description.detection = "compute NICs whose RDMA ports have the Ethernet link layer and do not run iWARP";
    std::vector<Resource> alternatives = rdma::verbs_resources();
    alternatives.insert(alternatives.begin(), {.kind = ResourceKind::claim, .name = "mrdma.google.com"});
    alternatives.push_back({.name = "amd.com/nic"});
    description.resources = {{.kind = ResourceKind::claim,
                              .name = "roce.networking.k8s.aws",
                              .default_count = 8,
                              .alternatives = alternatives}};
    description.probes = roce::host_probes();
    description.probes.files.emplace_back(rdma::default_topology_file);
    description.parameters = roce::profile_parameters();
    return description;
  }

  static Detection detect(const DetectRequest& request) { return rdma::detect(request, rdma::Fabric::roce); }

  static Workload workload(const WorkloadRequest& request) {
    Workload workload = rdma::verbs_workload(request);
    workload.env.merge(roce::gid_env(request));
    return workload;
  }

  static Examination examine(const ExamineRequest& request) {
    Examination examination = rdma::examine_verbs(request);
    roce::check_gid_index(request, examination);
    check_mtu(request, examination);
    check_provider(request, examination);
    roce::examine_host(request, examination);
    return examination;
  }

  static Samples samples() { return rdma::verbs_samples({"Ethernet", "RoCE"}, {"InfiniBand", "IB"}); }
};

}  // namespace

FABRICGATE_PLUGIN(Roce)
