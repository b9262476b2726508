#include "gid_settings.hpp"

#include <set>

#include "fabricgate/rdma/gid.hpp"
#include "fabricgate/verbs_readiness.hpp"

namespace roce {

using namespace fabricgate;

Env gid_env(const WorkloadRequest& request) {
  for (const char* name :
       {"NCCL_IB_GID_INDEX", "NCCL_IB_ADDR_FAMILY", "NCCL_IB_ADDR_RANGE", "NCCL_IB_ROCE_VERSION_NUM"}) {
    if (!value_of(request.env, name).empty()) return {};
  }
  std::set<std::optional<int>> indexes;
  bool all_ipv6 = true;
  for (const RdmaPort& port : request.node.ports) {
    const Nic* nic = rdma::find_nic(request.detection, port);
    if (nic == nullptr || !nic->usable) continue;
    const Gid* gid = rdma::choose_gid(request.node, port);
    // A new pod may get its address after the facts were read, so do not pin a link-local GID.
    indexes.insert(gid != nullptr && !rdma::is_link_local(*gid) ? std::optional(gid->index) : std::nullopt);
    all_ipv6 = all_ipv6 && gid != nullptr && !rdma::is_ipv4(*gid);
  }
  // NCCL_IB_GID_INDEX applies to every NIC. If their indexes differ, NCCL must search each GID table itself, and it
  // searches for IPv4 unless told otherwise.
  if (indexes.size() == 1 && *indexes.begin()) return {{"NCCL_IB_GID_INDEX", std::to_string(**indexes.begin())}};
  return !indexes.empty() && all_ipv6 ? Env{{"NCCL_IB_ADDR_FAMILY", "AF_INET6"}} : Env();
}

void check_gid_index(const ExamineRequest& request, Examination& examination) {
  const std::string index = value_of(request.env, "NCCL_IB_GID_INDEX");
  if (index.empty() || trim(index) == "-1") return;  // NCCL then searches the table
  const std::string list = value_of(request.env, "NCCL_IB_HCA");
  for (const RdmaPort& port : request.node.ports) {
    const Nic* nic = rdma::find_nic(request.detection, port);
    if (nic == nullptr || !nic->usable || !port.gids || !rdma::hca_list_selects(list, port)) continue;
    const Gid* best = rdma::choose_gid(port);
    if (best == nullptr) continue;
    const auto add = [&](Severity severity, const std::string& seen) {
      examination.findings.push_back(
          node_finding(request.node, port.device, "env.gid-index", "NCCL_IB_GID_INDEX=" + index + " selects " + seen,
                       "Correct the setting or the port's addresses. The port's best RoCE v2 GID is at index " +
                           std::to_string(best->index) + ".",
                       severity));
    };
    const Gid* named = rdma::find_gid(port, index);
    if (named == nullptr) {
      // Only a warning on a node with no GPU, because NCCL does not run there.
      add(request.node.gpus.empty() ? Severity::warning : Severity::error, "no GID of " + port.device);
    } else if (named->type != "RoCE v2") {
      add(Severity::warning, "a RoCE v1 GID of " + port.device + ", whose traffic cannot cross a router");
    } else if (rdma::is_link_local(*named) && !rdma::is_link_local(*best)) {
      add(Severity::warning, "a link-local GID of " + port.device + ", whose traffic cannot cross a router");
    }
  }
}

}  // namespace roce
