#include "fabricgate/plugin.hpp"
#include "fabricgate/verbs.hpp"

namespace {

using namespace fabricgate;

struct Roce {
  static Description describe() {
    Description description = rdma::verbs_description(rdma::Fabric::roce);
    description.name = "roce";
    description.class_ = "net";
    description.summary = "RDMA over Converged Ethernet, version 2";
    description.detection = "compute NICs whose RDMA ports have the Ethernet link layer and do not run iWARP";
    description.resources = {{.kind = ResourceKind::claim,
                              .name = "roce.networking.k8s.aws",
                              .default_count = 8,
                              .alternatives = {{.kind = ResourceKind::claim, .name = "mrdma.google.com"},
                                               {.name = "rdma/hca_shared_devices_a", .shared = true},
                                               {.name = "rdma/rdma_shared_device_a", .shared = true}}}};
    return description;
  }

  static Detection detect(const DetectRequest& request) { return rdma::detect(request, rdma::Fabric::roce); }

  static Workload workload(const WorkloadRequest& request) {
    Env env = rdma::verbs_env(request);
    std::set<std::optional<int>> indexes;
    bool all_ipv6 = true;
    for (const Nic& nic : request.detection.nics) {
      if (!nic.usable) continue;
      indexes.insert(nic.gid_index);
      all_ipv6 = all_ipv6 && contains(nic.address, ":");
    }
    // One index serves every NIC, so where they differ NCCL must search each table. It looks for IPv4 unless told.
    if (indexes.size() == 1 && *indexes.begin()) {
      env["NCCL_IB_GID_INDEX"] = std::to_string(**indexes.begin());
    } else if (indexes.size() > 1 && all_ipv6) {
      env["NCCL_IB_ADDR_FAMILY"] = "AF_INET6";
    }
    return {env};
  }
};

}  // namespace

FABRICGATE_PLUGIN(Roce)
