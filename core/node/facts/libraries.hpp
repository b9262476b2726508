// Each of these loads a vendor's library, which may hang, crash or install signal handlers: call it in a process of
// its own. A library that is missing or fails is reported in `error`.
#pragma once

#include "fabricgate/facts.hpp"

namespace fabricgate::node {

CudaFacts ask_cuda();
LibraryFacts ask_verbs();
LibraryFacts ask_libfabric();
LibraryFacts ask_nccl();

}  // namespace fabricgate::node
