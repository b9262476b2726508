#include "base/error.hpp"
#include "node/facts/libraries.hpp"
#include "node/gpu/runtime.hpp"

namespace fabricgate::node {

CudaFacts query_gpus(const GpuLibraries& libraries) {
  CudaFacts facts{.runtime = runtime_name(libraries)};
  try {
    const std::unique_ptr<GpuRuntime> runtime = load_runtime(libraries);
    facts.driver_version = runtime->driver_version();
    const int count = runtime->start();
    for (int ordinal = 0; ordinal < count; ++ordinal) facts.devices.push_back(runtime->describe(ordinal));
    if (count == 0) facts.error = "the " + facts.runtime + " driver found no GPU";
  } catch (const Error& error) {
    facts.error = error.what();
    facts.devices.clear();
  }
  return facts;
}

}  // namespace fabricgate::node
