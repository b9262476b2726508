#include "../google/google.hpp"
#include "fabricgate/plugin.hpp"
#include "fabricgate/verbs.hpp"
#include "samples.hpp"

namespace {

using namespace fabricgate;

constexpr const char* script = "/usr/local/gib/scripts/set_nccl_env.sh";
constexpr const char* host_script = "/var/lib/gib/scripts/set_nccl_env.sh";

struct Gib {
  static Description describe() {
    Description gib = google::description(
        {"NCCL_NET", "NCCL_IB_TC", "NCCL_IB_FIFO_TC", "NCCL_IB_QPS_PER_CONNECTION", "NCCL_IB_ADAPTIVE_ROUTING"});
    gib.name = "gib";
    gib.summary = "Google's gIB: RoCE on A3 Ultra, A4 and A4X";
    gib.detection = "RoCE compute NICs, on a node that has /usr/local/gib";
    gib.refines = "roce";
    gib.pin_env = {{"NCCL_NET", "gIB"}};
    gib.env_scripts = {{.path = script, .library_folder = "/usr/local/gib/lib64"},
                       {.path = host_script, .library_folder = "/var/lib/gib/lib64"}};
    gib.probes.files = {script, host_script};
    gib.expected_banners = {"Using network gIB"};
    gib.carriers = {{.network = "gIB*"}, google::shim()};
    gib.counters = rdma::verbs_counters();
    gib.diagnoses.push_back({.id = "gib.not-mounted",
                             .role = Role::explanation,
                             .scope = Scope::host,
                             .patterns = {"couldn't open config directory '/usr/local/gib/"},
                             .symptom = "gIB's libibverbs found none of its providers",
                             .cause = "gIB is not mounted at exactly /usr/local/gib",
                             .confirmed = true,
                             .remedy = "Mount the node's gIB folder at /usr/local/gib.",
                             .explains = {"transport.fallback", "transport.mismatch", "nccl.network-missing"}});
    return gib;
  }

  static Detection detect(const DetectRequest& request) {
    // gIB looks for its own files in /usr/local/gib, so a copy elsewhere is used only if the user asks for gib.
    if (!request.node.files.contains(script) && !(request.requested && request.node.files.contains(host_script)))
      return {.reason = std::string("the job does not see ") + script};
    return rdma::detect(request, rdma::Fabric::roce);
  }

  // gIB chooses its NICs itself, so NCCL_IB_HCA is set only for a choice of the user's.
  static Workload workload(const WorkloadRequest& request) {
    Workload workload = rdma::verbs_workload(request);
    if (!request.detection.only_these) workload.env.erase("NCCL_IB_HCA");
    workload.pin_env.reset();
    return workload;
  }

  static Assessment assess(const Evidence& evidence) {
    for (const Route& route : evidence.routes) {
      if (!matches("gIB*", route.network) || route.link_layer != "IB") continue;
      return {.proof = Proof::disproven, .reason = "gIB used InfiniBand ports, not RoCE", .quotes = route.quotes};
    }
    return google::assess_shim(evidence);
  }

  static Examination examine(const ExamineRequest& request) { return rdma::examine_verbs(request); }

  static PodAdditions pod_additions(const PodRequest& request) {
    PodAdditions pod = google::find_by_label(request, {"nvidia-h200-141gb", "nvidia-b200", "nvidia-gb200"});
    pod.mounts = {google::driver_mount(), {"/home/kubernetes/bin/gib", "/usr/local/gib"}};
    std::vector<std::string> networks = google::networks(request, "*rdma*");
    if (networks.empty() && request.rendered) {
      for (int rail = 0; rail < request.gpus; ++rail) networks.push_back("rdma-" + std::to_string(rail));
    }
    if (networks.empty()) pod.resources = {{.kind = ResourceKind::claim, .name = "mrdma.google.com"}};
    google::attach(networks, 2, pod);
    return pod;
  }

  static Samples samples() { return gib_samples(script); }
};

}  // namespace

FABRICGATE_PLUGIN(Gib)
