// Declares the part of the HIP runtime API that we use, under its own names, so that a build needs no ROCm.
#pragma once

#include <cstddef>

#include "node/gpu/declare.hpp"

namespace fabricgate::node {

FABRICGATE_ALIAS(hipDevice_t, int);
FABRICGATE_ALIAS(hipDeviceptr_t, void*);
FABRICGATE_HANDLE(hipStream_t);

FABRICGATE_ENUM(hipError_t);
FABRICGATE_CONSTANT(hipError_t, hipSuccess, 0);
FABRICGATE_CONSTANT(hipError_t, hipErrorOutOfMemory, 2);
FABRICGATE_CONSTANT(hipError_t, hipErrorNotReady, 600);

FABRICGATE_CONSTANT(int, hipStreamNonBlocking, 1);
FABRICGATE_CONSTANT(int, hipHostMallocDefault, 0);

FABRICGATE_CALL(hipInit, hipError_t(unsigned flags));
FABRICGATE_CALL(hipGetErrorString, const char*(hipError_t error));
FABRICGATE_CALL(hipGetDeviceCount, hipError_t(int* count));
FABRICGATE_CALL(hipSetDevice, hipError_t(int device));
FABRICGATE_CALL(hipDeviceGetName, hipError_t(char* text, int size, hipDevice_t device));
FABRICGATE_CALL(hipDeviceGetPCIBusId, hipError_t(char* text, int size, int device));
FABRICGATE_CALL(hipDeviceTotalMem, hipError_t(std::size_t* bytes, hipDevice_t device));
FABRICGATE_CALL(hipStreamCreateWithFlags, hipError_t(hipStream_t* stream, unsigned flags));
FABRICGATE_CALL(hipStreamQuery, hipError_t(hipStream_t stream));
FABRICGATE_CALL(hipMemGetInfo, hipError_t(std::size_t* free, std::size_t* total));
FABRICGATE_CALL(hipMalloc, hipError_t(void** address, std::size_t bytes));
FABRICGATE_CALL(hipHostMalloc, hipError_t(void** address, std::size_t bytes, unsigned flags));
FABRICGATE_CALL(hipMemcpyHtoDAsync, hipError_t(hipDeviceptr_t to, void* from, std::size_t bytes, hipStream_t stream));
FABRICGATE_CALL(hipMemcpyDtoHAsync, hipError_t(void* to, hipDeviceptr_t from, std::size_t bytes, hipStream_t stream));
FABRICGATE_CALL(hipMemcpyDtoDAsync,
                hipError_t(hipDeviceptr_t to, hipDeviceptr_t from, std::size_t bytes, hipStream_t stream));
FABRICGATE_CALL(hipMemsetD32Async, hipError_t(hipDeviceptr_t to, int word, std::size_t words, hipStream_t stream));

}  // namespace fabricgate::node
