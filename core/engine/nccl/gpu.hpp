#pragma once

#include <cuda.h>

#include <cstdint>
#include <span>
#include <string>

namespace fabricgate {

struct GpuMemory {
  std::size_t free = 0;
  std::size_t total = 0;
};

// One GPU and one stream on it, through the driver API. It uses the primary context, which is the one that NCCL's
// own CUDA runtime uses. What it takes is given back when the process ends.
class Gpu {
 public:
  // Throws gpu.driver or gpu.absent. The other members throw gpu.memory or gpu.error.
  explicit Gpu(int ordinal);

  // Each thread calls this before anything else.
  void enter() const;

  std::string name() const;
  std::string bus_id() const;
  GpuMemory memory() const;
  CUstream stream() const { return stream_; }

  CUdeviceptr allocate(std::uint64_t bytes) const;
  std::span<float> allocate_pinned(std::uint64_t count) const;

  // These only queue their work on the stream.
  void upload(CUdeviceptr to, std::span<const float> from) const;
  void download(std::span<float> to, CUdeviceptr from) const;
  void copy(CUdeviceptr to, CUdeviceptr from, std::uint64_t bytes) const;
  void fill_with_nan(CUdeviceptr to, std::uint64_t bytes) const;

  bool idle() const;

 private:
  void start_driver() const;
  void check(CUresult result, const char* call) const;
  std::string describe(CUresult result, const char* call) const;

  // cuda.h turns many names into versioned ones, such as cuMemAlloc_v2. Spelling out the version keeps each type
  // with its symbol, whatever a later header prefers.
  struct Driver {
    Driver();
    decltype(&cuInit) init;
    decltype(&cuGetErrorString) error_string;
    decltype(&cuDeviceGetCount) device_count;
    decltype(&cuDeviceGet) device;
    decltype(&cuDeviceGetName) device_name;
    decltype(&cuDeviceGetPCIBusId) device_bus_id;
    decltype(&cuDevicePrimaryCtxRetain) retain_context;
    decltype(&cuCtxSetCurrent) set_context;
    decltype(&cuStreamCreate) create_stream;
    decltype(&cuStreamQuery) query_stream;
    decltype(&cuMemGetInfo_v2) memory_info;
    decltype(&cuMemAlloc_v2) allocate;
    decltype(&cuMemAllocHost_v2) allocate_pinned;
    decltype(&cuMemcpyHtoDAsync_v2) upload;
    decltype(&cuMemcpyDtoHAsync_v2) download;
    decltype(&cuMemcpyDtoDAsync_v2) copy;
    decltype(&cuMemsetD32Async) set_words;
  };

  Driver driver_;
  int ordinal_;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
};

}  // namespace fabricgate
