#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "node/nvidia/cuda.hpp"

namespace fabricgate::node {

struct GpuMemory {
  std::size_t free = 0;
  std::size_t total = 0;
};

// One GPU and one stream on it, through the driver API. Uses the primary context, as the CUDA runtime inside NCCL does.
// Call it only from the thread that constructed it. Nothing is freed until the process exits.
class Gpu {
 public:
  // Throws gpu.driver or gpu.absent. The other members throw gpu.memory or gpu.error.
  explicit Gpu(int ordinal);

  std::string name() const;
  std::string bus_id() const;
  GpuMemory memory() const;
  CUstream stream() const { return stream_; }

  CUdeviceptr allocate(std::uint64_t bytes) const;
  std::span<float> allocate_pinned(std::uint64_t count) const;

  // The next four methods queue their work on the stream, and do not wait for it.
  void upload(CUdeviceptr to, std::span<const float> from) const;
  void download(std::span<float> to, CUdeviceptr from) const;
  void copy(CUdeviceptr to, CUdeviceptr from, std::uint64_t bytes) const;
  void fill_with_nan(CUdeviceptr to, std::uint64_t bytes) const;

  bool idle() const;

 private:
  void start_driver() const;
  void check(CUresult result, const char* call) const;
  std::string describe(CUresult result, const char* call) const;

  struct Driver {
    Library library{"libcuda.so.1"};
    PointerTo<cuInit> init = library.require(cuInit);
    PointerTo<cuDeviceGetCount> device_count = library.require(cuDeviceGetCount);
    PointerTo<cuDeviceGet> device = library.require(cuDeviceGet);
    PointerTo<cuDeviceGetName> device_name = library.require(cuDeviceGetName);
    PointerTo<cuDeviceGetPCIBusId> device_bus_id = library.require(cuDeviceGetPCIBusId);
    PointerTo<cuDevicePrimaryCtxRetain> retain_context = library.require(cuDevicePrimaryCtxRetain);
    PointerTo<cuCtxSetCurrent> set_context = library.require(cuCtxSetCurrent);
    PointerTo<cuStreamCreate> create_stream = library.require(cuStreamCreate);
    PointerTo<cuStreamQuery> query_stream = library.require(cuStreamQuery);
    PointerTo<cuMemGetInfo_v2> memory_info = library.require(cuMemGetInfo_v2);
    PointerTo<cuMemAlloc_v2> allocate = library.require(cuMemAlloc_v2);
    PointerTo<cuMemAllocHost_v2> allocate_pinned = library.require(cuMemAllocHost_v2);
    PointerTo<cuMemcpyHtoDAsync_v2> upload = library.require(cuMemcpyHtoDAsync_v2);
    PointerTo<cuMemcpyDtoHAsync_v2> download = library.require(cuMemcpyDtoHAsync_v2);
    PointerTo<cuMemcpyDtoDAsync_v2> copy = library.require(cuMemcpyDtoDAsync_v2);
    PointerTo<cuMemsetD32Async> set_words = library.require(cuMemsetD32Async);
    PointerTo<cuGetErrorString> error_string = library.find(cuGetErrorString);  // may be null
  };

  static Driver load_driver();

  Driver driver_ = load_driver();
  int ordinal_;
  CUdevice device_ = 0;
  CUstream stream_ = nullptr;
};

}  // namespace fabricgate::node
