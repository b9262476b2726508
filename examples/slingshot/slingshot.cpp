// HPE Slingshot, which NCCL reaches through aws-ofi-nccl and libfabric's cxi provider.
#include <fabricgate/images.hpp>
#include <fabricgate/libfabric.hpp>
#include <fabricgate/pci_nics.hpp>
#include <fabricgate/plugin.hpp>
#include <fabricgate/sample_log.hpp>

namespace {

using namespace fabricgate;

constexpr PciId cassini_1{0x17db, 0x0501};
constexpr PciId cassini_2{0x1590, 0x0371};

std::string log_over(const std::string& provider) {
  return sample_nccl_log(
      {.banners = {"NET/OFI Selected Provider is " + provider + " (found 4 nics)"}, .network = "AWS Libfabric"});
}

struct Slingshot {
  static Description describe() {
    return {.name = "slingshot",
            .class_ = "net",
            .summary = "HPE Slingshot, through libfabric and aws-ofi-nccl",
            .detection = "Cassini NICs: PCI functions 17db:0501 and 1590:0371",
            .resources = {{.name = "beta.hpe.com/cxi"}},
            .env = {{"FI_PROVIDER", "cxi"},
                    {"FI_CXI_DISABLE_HOST_REGISTER", "1"},
                    {"FI_CXI_DEFAULT_CQ_SIZE", "131072"},
                    {"FI_MR_CACHE_MONITOR", "userfaultfd"},
                    {"NCCL_CROSS_NIC", "1"},
                    {"NCCL_NET_GDR_LEVEL", "PHB"}},
            .pin_env = {{"NCCL_NET", "AWS Libfabric"}},
            .image = ngc_image(),
            .expected_banners = {"NET/OFI Selected provider is cxi"},
            .forbidden_banners = {"Using network Socket", "via NET/Socket"},
            .carriers = libfabric_carriers({"cxi"})};
  }

  static Detection detect(const DetectRequest& request) {
    Detection detection = detect_pci_nics(request, "Cassini NIC", {cassini_1, cassini_2});
    warn_without_provider(request.node, "cxi", "Put HPE's libfabric on LD_LIBRARY_PATH, and run `fi_info -p cxi`.",
                          detection);
    return detection;
  }

  static Workload workload(const WorkloadRequest& request) { return {bootstrap_env(request.node)}; }

  static Samples samples() {
    const std::vector<std::string> nics{"hsn0", "hsn1", "hsn2", "hsn3"};
    return {.nodes = {{"Cassini 1", sample_pci_node(cassini_1, "cxi_ss1", nics), true, nics},
                      {"Cassini 2", sample_pci_node(cassini_2, "cxi_ss1", nics), true, nics},
                      {"ConnectX-5", sample_pci_node({pci::mellanox, 0x1017}, "mlx5_core", nics), false}},
            .logs = {{"over cxi", log_over("cxi"), Proof::proven, "pass"},
                     {"fallen back to TCP", log_over("tcp"), Proof::disproven, "fail"}}};
  }
};

}  // namespace

FABRICGATE_PLUGIN(Slingshot)
