#include <sstream>

#include "diagnoses.hpp"
#include "fabricgate/plugin.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "models.hpp"
#include "readiness.hpp"
#include "samples.hpp"

namespace {

using namespace fabricgate;

GpuLibraries libraries() {
  GpuLibraries rocm{.runtime = "hip",
                    .collectives = "RCCL",
                    .collectives_files = {"librccl.so.1", "/opt/rocm/lib/librccl.so.1"},
                    .net_plugin_file = "librccl-net.so"};
  // RCCL comes first: HIP's calls then resolve to the HIP that RCCL links to, even if the node has several.
  rocm.runtime_files = rocm.collectives_files;
  for (const char* name : {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"})
    rocm.runtime_files.emplace_back(name);
  return rocm;
}

Image image() {
  const Env env{
      {"LD_LIBRARY_PATH",
       "/root/rccl/build/release:/root/amd-anp/build:/root/ompi/install/lib:/root/ucx/install/lib:/opt/rocm/lib"}};
  return {.reference = "docker.io/rocm/roce-workload:ubuntu24_rocm-7.0.2_rccl-7.0.2_anp-v1.2.0_ainic-1.117.5-a-77",
          .env = {{"x86_64", env}},
          .mpirun = "/root/ompi/install/bin/mpirun",
          .benchmark = "/root/rccl-tests/build/all_reduce_perf"};
}

// HIP's own name for a GPU is often empty, as in real rccl-tests logs, or generic.
std::map<std::string, std::string> model_names() {
  std::map<std::string, std::string> names;
  for (const amd::Model& model : amd::meshed_models) {
    for (const std::uint32_t device : {model.device, model.virtual_function})
      names[(std::ostringstream() << "1002:" << std::hex << device).str()] = model.name;
  }
  return names;
}

struct Amd {
  static Description describe() {
    return {.name = "amd",
            .class_ = "gpu",
            .summary = "AMD Instinct GPUs, through HIP and RCCL",
            .detection = "AMD's accelerators on the PCI bus",
            .env = {{"HSA_NO_SCRATCH_RECLAIM", "1"}, {"HSA_FORCE_FINE_GRAIN_PCIE", "1"}},
            .image = image(),
            .expected_banners = {"RCCL version"},
            .probes = amd::probes(),
            .diagnoses = amd::diagnoses(),
            // Models before the MI300 are display controllers. Processors' own graphics have ids below 6000.
            .gpus = GpuSupport{.devices = {"1002:*:1200", "1002:6*:0380", "1002:7*:0380", "1002:7*:0302"},
                               .libraries = libraries(),
                               .driver = "amdgpu",
                               .device_files = "/dev/dri/renderD",
                               .visible_env = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"},
                               .conf_file = "rccl.conf",
                               .resource = "amd.com/gpu",
                               .remedies = amd::remedies(),
                               .models = model_names()}};
  }

  // RCCL drives Pollara NICs through a network of another name, so NCCL_NET=IB would keep it from using them well.
  // `render` sees no ports, so its nodes may have such NICs too.
  static Workload workload(const WorkloadRequest& request) {
    const bool pollara =
        std::ranges::any_of(request.node.ports, [](const RdmaPort& port) { return matches("ionic*", port.driver); });
    if (!pollara && !request.node.ports.empty() && value_of(request.env, "RCCL_AINIC_ROCE") != "1") return {};
    return {.pin_env = Env()};
  }

  static Examination examine(const ExamineRequest& request) { return amd::examine(request); }

  static Samples samples() { return amd::samples(); }
};

}  // namespace

FABRICGATE_PLUGIN(Amd)
