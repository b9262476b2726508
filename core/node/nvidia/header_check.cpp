// Compares each of our declarations with NVIDIA's headers.
#include <cuda.h>
#include <nccl.h>

#include "node/gpu/compare.hpp"

// Older headers lack some of the constants. Skip the check for those, instead of failing the build.
#if CUDA_VERSION >= 11070 && NCCL_VERSION_CODE >= 21400
#include "node/nvidia/cuda.hpp"
#include "node/nvidia/nccl.hpp"
#endif
