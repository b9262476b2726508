// libcudart.so.11.0: what NCCL 2.14 imports. Streams do their work at once, and a kernel does nothing.
// The headers are CUDA 12's, whose structs only add to CUDA 11's. So write a struct's fields, never the whole of it.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "tree.hpp"

#undef cudaGetDeviceProperties

namespace {

// All of this process's device memory: one sparse file, which its peers map to open an IPC handle.
class Arena {
 public:
  static constexpr std::size_t alignment = std::size_t{2} << 20U;

  Arena() : file_(memfd_create("device-memory", MFD_CLOEXEC)) {
    if (ftruncate(file_, lab::gpu_memory_bytes) == 0) start_ = map(file_);
  }

  static char* map(int file) {
    void* start = mmap(nullptr, lab::gpu_memory_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
    return start == MAP_FAILED ? nullptr : static_cast<char*>(start);
  }

  void* allocate(std::size_t bytes) {
    const std::size_t offset = used_.fetch_add((bytes / alignment + 1) * alignment);
    return start_ == nullptr || offset + bytes > lab::gpu_memory_bytes ? nullptr : start_ + offset;
  }

  int file() const { return file_; }
  std::size_t offset_of(const void* address) const { return static_cast<const char*>(address) - start_; }

 private:
  int file_;
  char* start_ = nullptr;
  std::atomic<std::size_t> used_ = 0;
};

Arena& arena() {
  static Arena only;
  return only;
}

struct IpcHandle {
  pid_t process;
  int file;
  std::size_t offset;
};

// The two APIs number their errors alike.
cudaError_t from_driver(CUresult result) {
  return static_cast<cudaError_t>(result);
}

template <class Value>
cudaError_t answer(Value* to, std::type_identity_t<Value> value) {
  *to = value;
  return cudaSuccess;
}

cudaError_t answer_memory(void** to, void* address) {
  return address == nullptr ? cudaErrorMemoryAllocation : answer(to, address);
}

}  // namespace

// A call that has nothing to do here, and one that the lab's use of NCCL never needs.
#define ACCEPT(call)    \
  cudaError_t call {    \
    return cudaSuccess; \
  }
#define REFUSE(call)              \
  cudaError_t call {              \
    return cudaErrorNotSupported; \
  }

extern "C" {

void** __cudaRegisterFatBinary(void*) {
  static void* handle = nullptr;
  return &handle;
}
void __cudaRegisterFatBinaryEnd() {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}
void __cudaUnregisterFatBinary() {}

ACCEPT(cudaDeviceEnablePeerAccess(int, unsigned))
ACCEPT(cudaDeviceSetLimit(cudaLimit, std::size_t))
ACCEPT(cudaEventCreate(cudaEvent_t*))
ACCEPT(cudaEventCreateWithFlags(cudaEvent_t*, unsigned))
ACCEPT(cudaEventDestroy(cudaEvent_t))
ACCEPT(cudaEventQuery(cudaEvent_t))
ACCEPT(cudaEventRecord(cudaEvent_t, cudaStream_t))
ACCEPT(cudaFree(void*))
ACCEPT(cudaFuncSetAttribute(const void*, cudaFuncAttribute, int))
ACCEPT(cudaGetLastError())
ACCEPT(cudaHostRegister(void*, std::size_t, unsigned))
ACCEPT(cudaHostUnregister(void*))
ACCEPT(cudaIpcCloseMemHandle(void*))
ACCEPT(cudaLaunchKernel(const void*, dim3, dim3, void**, std::size_t, cudaStream_t))
ACCEPT(cudaStreamDestroy(cudaStream_t))
ACCEPT(cudaStreamSynchronize(cudaStream_t))
ACCEPT(cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned))
ACCEPT(cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*))

REFUSE(__cudaPopCallConfiguration())
REFUSE(cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t, void*))
REFUSE(cudaPointerGetAttributes(cudaPointerAttributes*, const void*))

const char* cudaGetErrorString(cudaError_t) {
  return "the emulated runtime refused";
}

cudaError_t cudaGetDeviceCount(int* count) {
  return from_driver(cuDeviceGetCount(count));
}

// A thread with no context is on device 0, so a rank that forgets to set its context meets NCCL's own error.
cudaError_t cudaGetDevice(int* device) {
  return cuCtxGetDevice(device) == CUDA_SUCCESS ? cudaSuccess : answer(device, 0);
}

cudaError_t cudaSetDevice(int device) {
  CUcontext context = nullptr;
  const CUresult retained = cuDevicePrimaryCtxRetain(&context, device);
  return from_driver(retained == CUDA_SUCCESS ? cuCtxSetCurrent(context) : retained);
}

cudaError_t cudaDeviceGetPCIBusId(char* address, int size, int device) {
  return from_driver(cuDeviceGetPCIBusId(address, size, device));
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* address) {
  *device = lab::find_gpu(lab::cuda_gpus(), address);
  return *device < 0 ? cudaErrorInvalidDevice : cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return from_driver(cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(attribute), device));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  cudaDeviceGetAttribute(&properties->minor, cudaDevAttrComputeCapabilityMinor, device);
  return cudaDeviceGetAttribute(&properties->major, cudaDevAttrComputeCapabilityMajor, device);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer(can, device != peer);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  return answer(&attributes->localSizeBytes, 0);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return answer(stream, cudaStreamPerThread);
}

cudaError_t cudaMalloc(void** address, std::size_t bytes) {
  return answer_memory(address, arena().allocate(bytes));
}

cudaError_t cudaHostAlloc(void** address, std::size_t bytes, unsigned) {
  return answer_memory(address, valloc(bytes));
}

cudaError_t cudaFreeHost(void* address) {
  std::free(address);
  return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned) {
  return answer(device, host);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpy(to, from, bytes, kind);
}

// NCCL clears megabytes for each connection. A hole in the file reads as zeros and takes no memory.
cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t) {
  const std::size_t pages = bytes - bytes % getpagesize();
  const std::size_t cleared = value == 0 && madvise(to, pages, MADV_REMOVE) == 0 ? pages : 0;
  std::memset(static_cast<char*>(to) + cleared, value, bytes - cleared);
  return cudaSuccess;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* address) {
  const IpcHandle own{.process = getpid(), .file = arena().file(), .offset = arena().offset_of(address)};
  static_assert(sizeof own <= sizeof handle->reserved);
  std::memcpy(handle->reserved, &own, sizeof own);
  return cudaSuccess;
}

cudaError_t cudaIpcOpenMemHandle(void** address, cudaIpcMemHandle_t handle, unsigned) {
  IpcHandle peer{};
  std::memcpy(&peer, handle.reserved, sizeof peer);
  const std::string path = "/proc/" + std::to_string(peer.process) + "/fd/" + std::to_string(peer.file);
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return cudaErrorInvalidResourceHandle;
  char* start = Arena::map(file);
  close(file);
  return answer_memory(address, start == nullptr ? nullptr : start + peer.offset);
}

}  // extern "C"
