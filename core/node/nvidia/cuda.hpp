// Declares the part of the CUDA driver API that we use, under NVIDIA's names, so that a build needs no CUDA Toolkit.
#pragma once

#include <cstddef>

#include "node/gpu/declare.hpp"

namespace fabricgate::node {

FABRICGATE_ALIAS(CUdevice, int);
FABRICGATE_ALIAS(CUdeviceptr, unsigned long long);
FABRICGATE_HANDLE(CUcontext);
FABRICGATE_HANDLE(CUstream);

FABRICGATE_ENUM(CUresult);
FABRICGATE_CONSTANT(CUresult, CUDA_SUCCESS, 0);
FABRICGATE_CONSTANT(CUresult, CUDA_ERROR_OUT_OF_MEMORY, 2);
FABRICGATE_CONSTANT(CUresult, CUDA_ERROR_STUB_LIBRARY, 34);
FABRICGATE_CONSTANT(CUresult, CUDA_ERROR_NO_DEVICE, 100);
FABRICGATE_CONSTANT(CUresult, CUDA_ERROR_NOT_READY, 600);
FABRICGATE_CONSTANT(CUresult, CUDA_ERROR_SYSTEM_NOT_READY, 802);

FABRICGATE_ENUM(CUdevice_attribute);
FABRICGATE_CONSTANT(CUdevice_attribute, CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, 124);

FABRICGATE_ENUM(CUstream_flags);
FABRICGATE_CONSTANT(CUstream_flags, CU_STREAM_NON_BLOCKING, 1);

FABRICGATE_CALL(cuInit, CUresult(unsigned flags));
FABRICGATE_CALL(cuDriverGetVersion, CUresult(int* version));
FABRICGATE_CALL(cuGetErrorString, CUresult(CUresult error, const char** text));
FABRICGATE_CALL(cuDeviceGetCount, CUresult(int* count));
FABRICGATE_CALL(cuDeviceGet, CUresult(CUdevice* device, int ordinal));
FABRICGATE_CALL(cuDeviceGetName, CUresult(char* text, int size, CUdevice device));
FABRICGATE_CALL(cuDeviceGetPCIBusId, CUresult(char* text, int size, CUdevice device));
FABRICGATE_CALL(cuDeviceGetAttribute, CUresult(int* value, CUdevice_attribute attribute, CUdevice device));
FABRICGATE_CALL(cuDevicePrimaryCtxRetain, CUresult(CUcontext* context, CUdevice device));
FABRICGATE_CALL(cuCtxSetCurrent, CUresult(CUcontext context));
FABRICGATE_CALL(cuStreamCreate, CUresult(CUstream* stream, unsigned flags));
FABRICGATE_CALL(cuStreamQuery, CUresult(CUstream stream));
FABRICGATE_CALL(cuMemsetD32Async, CUresult(CUdeviceptr to, unsigned word, std::size_t words, CUstream stream));

// These calls need the _v2 suffix. The versions that the driver exports without it take 32-bit sizes and addresses.
FABRICGATE_CALL(cuDeviceTotalMem_v2, CUresult(std::size_t* bytes, CUdevice device));
FABRICGATE_CALL(cuMemGetInfo_v2, CUresult(std::size_t* free, std::size_t* total));
FABRICGATE_CALL(cuMemAlloc_v2, CUresult(CUdeviceptr* address, std::size_t bytes));
FABRICGATE_CALL(cuMemAllocHost_v2, CUresult(void** address, std::size_t bytes));
FABRICGATE_CALL(cuMemcpyHtoDAsync_v2, CUresult(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream));
FABRICGATE_CALL(cuMemcpyDtoHAsync_v2, CUresult(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream));
FABRICGATE_CALL(cuMemcpyDtoDAsync_v2, CUresult(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream));

}  // namespace fabricgate::node
