#include "node/gpu/runtime.hpp"

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node {

void GpuRuntime::open(int ordinal) {
  opened_ = ordinal;
  if (const int count = start(); ordinal >= count) {
    throw Error("gpu.absent"_id,
                "this rank needs GPU " + std::to_string(ordinal) + ", and the driver shows " + counted(count, "GPU"),
                expose_gpus);
  }
  select(ordinal);
}

std::string GpuRuntime::failure_of(const char* call, const std::string& error) const {
  return std::string(call) + " failed" + (opened_ ? " for GPU " + std::to_string(*opened_) : "") + ": " + error;
}

void GpuRuntime::fail(const char* call, const std::string& error, bool out_of_memory) const {
  if (!out_of_memory) throw Error("gpu.error"_id, failure_of(call, error));
  throw Error("gpu.memory"_id, failure_of(call, error),
              "End the other processes that nvidia-smi shows on this GPU, or lower --max-bytes.");
}

std::unique_ptr<GpuRuntime> load_runtime(const GpuLibraries& libraries) try {
  return libraries.runtime == "hip" ? load_hip(libraries.runtime_files) : load_cuda(libraries.runtime_files);
} catch (const Error& missing) {
  throw Error("gpu.driver"_id, missing.what(), install_driver);
}

}  // namespace fabricgate::node
