// Each function loads a vendor's library, which may hang, crash or install signal handlers, so call it in a separate
// process. If the library is missing or fails, the result's `error` says so.
#pragma once

#include "model/protocol/gpu_vendor.hpp"

namespace fabricgate::node {

CudaFacts query_gpus(const GpuLibraries& libraries);
LibraryFacts query_verbs();
LibraryFacts query_libfabric();
LibraryFacts query_nccl(const GpuLibraries& libraries);

}  // namespace fabricgate::node
