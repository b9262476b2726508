// HIP's runtime API, as its own header declares it, on top of the libcuda stand-in's code.
#include <cuda.h>
#include <hip/hip_runtime_api.h>

#include "staging.hpp"

namespace {

// The two APIs number these errors alike.
hipError_t as_hip(CUresult result) {
  return static_cast<hipError_t>(result);
}

CUstream as_cuda(hipStream_t stream) {
  return reinterpret_cast<CUstream>(stream);
}

CUdeviceptr as_cuda(void* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

}  // namespace

hipError_t hipInit(unsigned flags) {
  const bool has_dev = std::filesystem::exists(standin::staged("dev"));
  if (has_dev && !std::filesystem::exists(standin::staged("dev/kfd"))) return hipErrorNoDevice;
  return as_hip(cuInit(flags));
}

const char* hipGetErrorString(hipError_t hipError) {
  if (hipError == hipErrorNoDevice) return "no ROCm-capable device is detected";
  const char* text = nullptr;
  return cuGetErrorString(static_cast<CUresult>(hipError), &text) == CUDA_SUCCESS ? text : "unknown error";
}

hipError_t hipGetDeviceCount(int* count) {
  return as_hip(cuDeviceGetCount(count));
}

hipError_t hipSetDevice(int deviceId) {
  CUcontext context = nullptr;
  if (const CUresult refusal = cuDevicePrimaryCtxRetain(&context, deviceId)) return as_hip(refusal);
  return as_hip(cuCtxSetCurrent(context));
}

hipError_t hipDeviceGetName(char* name, int len, hipDevice_t device) {
  return as_hip(cuDeviceGetName(name, len, device));
}

hipError_t hipDeviceGetPCIBusId(char* pciBusId, int len, int device) {
  return as_hip(cuDeviceGetPCIBusId(pciBusId, len, device));
}

hipError_t hipDeviceTotalMem(std::size_t* bytes, hipDevice_t device) {
  return as_hip(cuDeviceTotalMem(bytes, device));
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return as_hip(cuStreamCreate(reinterpret_cast<CUstream*>(stream), flags));
}

hipError_t hipStreamQuery(hipStream_t stream) {
  return as_hip(cuStreamQuery(as_cuda(stream)));
}

hipError_t hipMemGetInfo(std::size_t* free, std::size_t* total) {
  return as_hip(cuMemGetInfo(free, total));
}

hipError_t hipMalloc(void** ptr, std::size_t size) {
  return as_hip(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(ptr), size));
}

hipError_t hipHostMalloc(void** ptr, std::size_t size, unsigned flags) {
  return flags == hipHostMallocDefault ? as_hip(cuMemAllocHost(ptr, size)) : hipErrorInvalidValue;
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t dst, void* src, std::size_t sizeBytes, hipStream_t stream) {
  return as_hip(cuMemcpyHtoDAsync(as_cuda(dst), src, sizeBytes, as_cuda(stream)));
}

hipError_t hipMemcpyDtoHAsync(void* dst, hipDeviceptr_t src, std::size_t sizeBytes, hipStream_t stream) {
  return as_hip(cuMemcpyDtoHAsync(dst, as_cuda(src), sizeBytes, as_cuda(stream)));
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src, std::size_t sizeBytes, hipStream_t stream) {
  return as_hip(cuMemcpyDtoDAsync(as_cuda(dst), as_cuda(src), sizeBytes, as_cuda(stream)));
}

hipError_t hipMemsetD32Async(hipDeviceptr_t dst, int value, std::size_t count, hipStream_t stream) {
  return as_hip(cuMemsetD32Async(as_cuda(dst), static_cast<unsigned>(value), count, as_cuda(stream)));
}
