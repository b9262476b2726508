#include "../google/google.hpp"
#include "fabricgate/pci_nics.hpp"
#include "fabricgate/plugin.hpp"
#include "samples.hpp"

namespace {

using namespace fabricgate;

constexpr PciId gvnic{0x1ae0, 0x0042};
constexpr PciId aperture{0x1ae0, 0x0084};  // the memory through which GPUs signal a data NIC
constexpr const char* aperture_folder = "/dev/aperture_devices";

EnvScript profile_in(const std::string& folder) {
  return {.path = folder + "/nccl-env-profile.sh", .env = {{"NCCL_LIB_DIR", folder}}, .library_folder = folder};
}

// The receive datapath manager (RxDM), which steers incoming packets into GPU memory.
PodSidecar datapath_manager(int gpus) {
  const std::string program = "/fts/entrypoint_rxdm_container.sh";
  const std::string health = "/run/health-check";
  return {.name = "tcpxo-daemon",
          .image = "us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.21",
          .command = {"/bin/sh", "-ec", R"(chmod 755 "$0"; exec "$0" "$@")", program, "--num_hops=2",
                      "--num_nics=" + std::to_string(gpus), "--uid=", "--alsologtostderr"},
          .env = {{"LD_LIBRARY_PATH", "/usr/local/nvidia/lib64"}, {"HEALTH_CHECK_LOG_FILE", health}},
          .capabilities = {"NET_ADMIN", "NET_BIND_SERVICE"},
          .mounts = {google::driver_mount(), {"/sys", "/hostsysfs", true}, {"/proc/sys", "/hostprocsysfs", true}},
          .ready = {"grep", "-q", "Buffer manager initialization completed", health}};
}

struct Tcpxo {
  // It names no counters, because the NICs' own stay still on a healthy run.
  static Description describe() {
    Description tcpxo = google::description({"NCCL_PROTO", "NCCL_MIN_NCHANNELS", "NCCL_BUFFSIZE",
                                             "NCCL_FASTRAK_NUM_FLOWS", "NCCL_FASTRAK_USE_*", "NCCL_FASTRAK_ENABLE_*"});
    tcpxo.name = "tcpxo";
    tcpxo.summary = "Google's GPUDirect-TCPXO (FasTrak) on A3 Mega";
    tcpxo.detection = "gVNIC data NICs, on a node that has TCPXO's aperture devices (PCI 1ae0:0084)";
    tcpxo.aliases = {"fastrak", "gpudirect-tcpxo"};
    tcpxo.env = {{"NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY", aperture_folder}};
    tcpxo.env_scripts = {profile_in("/usr/local/nvidia/lib64"), profile_in("/var/lib/tcpxo/lib64")};
    tcpxo.expected_banners = {"Using network FasTrak"};
    tcpxo.carriers = {{.network = "FasTrak*"}, google::shim()};
    tcpxo.diagnoses.push_back(
        {.id = "transport.rxdm-not-ready",
         .scope = Scope::host,
         .patterns = {"Timeout: RxDM not ready"},
         .symptom = "a rank gave up waiting for TCPXO's receive datapath manager",
         .cause = "that daemon is not running on the node; it can fail and still exit with 0",
         .confirmed = true,
         .remedy = "Read the log of the tcpxo-daemon sidecar. On Slurm, check that the prolog started it."});
    return tcpxo;
  }

  static Detection detect(const DetectRequest& request) {
    NodeFacts node = request.node;
    if (std::ranges::none_of(node.pci, [](const PciDevice& one) { return PciId{one.vendor, one.device} == aperture; }))
      return {.reason = "the node has no TCPXO aperture device"};
    // The control NIC is on bus 0. The rates that a virtual NIC and its slot report are not those of the real link.
    std::erase_if(node.pci, [](const PciDevice& one) { return one.address.starts_with("0000:00:"); });
    for (PciDevice& one : node.pci) one.max_link_gts.reset();
    for (NetInterface& interface : node.interfaces) interface.rate_gbps = 200;
    Detection detection = detect_pci_nics({node}, "gVNIC data NIC", {gvnic});
    if (detection.found && !request.nics.empty()) {
      detection.findings.push_back(
          node_warning(node, "", "tcpxo.all-nics", "TCPXO always uses all its NICs, not only " + join(request.nics)));
    }
    return detection;
  }

  static Workload workload(const WorkloadRequest& request) { return {.env = bootstrap_env(request)}; }

  static Assessment assess(const Evidence& evidence) {
    if (std::ranges::count(evidence.routes, "Socket", &Route::network) == 0) return google::assess_shim(evidence);
    return {.proof = Proof::disproven,
            .reason = "NCCL used sockets",
            .remedy =
                "Check that TCPXO is installed on the node, and that the job sources its nccl-env-profile.sh and "
                "has that folder on LD_LIBRARY_PATH."};
  }

  static Examination examine(const ExamineRequest& request) {
    Examination examination;
    for (const Nic& nic : request.detection.nics) {
      if (!nic.usable || !nic.interface.empty()) continue;
      examination.findings.push_back(node_finding(request.node, nic.name, "tcpxo.no-interface",
                                                  "the job sees no interface for the data NIC " + nic.name));
    }
    return examination;
  }

  static PodAdditions pod_additions(const PodRequest& request) {
    PodAdditions pod = google::find_by_label(request, {"nvidia-h100-mega-80gb"});
    pod.mounts = {google::driver_mount(), {aperture_folder, aperture_folder, true}};
    pod.sidecars = {datapath_manager(request.gpus)};
    // GKE's device injector gives the sidecar the GPUs that the ranks' container has requested.
    std::string& devices = pod.annotations["devices.gke.io/container.tcpxo-daemon"];
    for (int gpu = 0; gpu < request.gpus; ++gpu) devices += "- path: /dev/nvidia" + std::to_string(gpu) + "\n";
    devices += "- path: /dev/nvidiactl\n- path: /dev/nvidia-uvm\n- path: /dev/dmabuf_import_helper\n";
    std::vector<std::string> networks = google::networks(request, "*gpu-nic*");
    if (networks.empty()) networks = google::networks(request, "*");
    std::erase(networks, "default");
    if (networks.empty() && request.rendered) {
      for (int nic = 1; nic <= request.gpus; ++nic) networks.push_back("vpc" + std::to_string(nic));
    }
    google::attach(networks, 1, pod);
    return pod;
  }

  static Samples samples() { return tcpxo_samples(gvnic, aperture); }
};

}  // namespace

FABRICGATE_PLUGIN(Tcpxo)
