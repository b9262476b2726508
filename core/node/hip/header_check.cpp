// Compares each of our declarations with HIP's header.
#include <hip/hip_runtime_api.h>

#include "node/gpu/compare.hpp"

// ROCm 7 made the source of each copy const, which changes the signatures but not the calls.
#if HIP_VERSION_MAJOR < 7
#include "node/hip/hip.hpp"
#endif
