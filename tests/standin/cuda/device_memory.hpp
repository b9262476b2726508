// What the libcuda stand-in offers the libnccl stand-in, in place of running a kernel.
#pragma once

#include <cuda.h>

// Where the host keeps this range of device memory. Null unless all of it lies in one live allocation.
extern "C" void* standinDeviceMemory(CUdeviceptr address, std::size_t bytes);
