// Gives the libnccl stand-in direct access to "device" memory, because it cannot run a kernel.
#pragma once

#include <cuda.h>

// Returns the host memory behind this range of device memory. Null unless the whole range is in one live allocation.
extern "C" void* standinDeviceMemory(CUdeviceptr address, std::size_t bytes);
