// CUDA, through the driver API. It uses the primary context, as the CUDA runtime inside NCCL does.
#include <array>

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "node/gpu/runtime.hpp"
#include "node/nvidia/cuda.hpp"

namespace fabricgate::node {
namespace {

class CudaRuntime : public GpuRuntime {
 public:
  explicit CudaRuntime(const std::vector<std::string>& files) : library_(Library::first_of(files, cuInit.name)) {}

  std::optional<int> driver_version() const override {
    int version = 0;
    return require(library_, cuDriverGetVersion)(&version) == CUDA_SUCCESS ? std::optional(version) : std::nullopt;
  }

  int start() override {
    const CUresult result = require(library_, cuInit)(0);
    if (result != CUDA_SUCCESS) {
      const std::string failure = failure_of(cuInit.name, explain(result));
      if (result == CUDA_ERROR_NO_DEVICE) throw Error("gpu.absent"_id, failure, expose_gpus);
      if (result == CUDA_ERROR_SYSTEM_NOT_READY)
        throw Error("gpu.driver"_id, failure, "Check that nvidia-fabricmanager is running on this node.");
      throw Error("gpu.driver"_id, failure, install_driver);
    }
    int count = 0;
    call(cuDeviceGetCount, &count);
    return count;
  }

  CudaDevice describe(int ordinal) const override {
    std::array<char, text_size + 1> name{};
    std::array<char, text_size + 1> bus_id{};
    CUdevice device = 0;
    std::size_t memory = 0;
    call(cuDeviceGet, &device, ordinal);
    call(cuDeviceGetName, name.data(), text_size, device);
    call(cuDeviceGetPCIBusId, bus_id.data(), text_size, device);
    call(cuDeviceTotalMem_v2, &memory, device);
    return {.name = name.data(),
            .pci = lower(bus_id.data()),
            .memory_bytes = memory,
            .dma_buf = has_attribute(CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, device)};
  }

  GpuStream stream() const override { return stream_; }

  GpuMemory memory() const override {
    GpuMemory memory;
    call(cuMemGetInfo_v2, &memory.free, &memory.total);
    return memory;
  }

  GpuAddress allocate(std::uint64_t bytes) const override {
    CUdeviceptr address = 0;
    call(cuMemAlloc_v2, &address, bytes);
    return address;
  }

  std::span<float> allocate_pinned(std::uint64_t count) const override {
    void* address = nullptr;
    call(cuMemAllocHost_v2, &address, count * sizeof(float));
    return {static_cast<float*>(address), count};
  }

  void upload(GpuAddress to, std::span<float> from) const override {
    call(cuMemcpyHtoDAsync_v2, to, from.data(), from.size_bytes(), stream_);
  }

  void download(std::span<float> to, GpuAddress from) const override {
    call(cuMemcpyDtoHAsync_v2, to.data(), from, to.size_bytes(), stream_);
  }

  void copy(GpuAddress to, GpuAddress from, std::uint64_t bytes) const override {
    call(cuMemcpyDtoDAsync_v2, to, from, bytes, stream_);
  }

  void fill_with_nan(GpuAddress to, std::uint64_t bytes) const override {
    call(cuMemsetD32Async, to, unsigned{quiet_nan}, bytes / sizeof(float), stream_);
  }

  bool idle() const override {
    const CUresult result = query_stream_(stream_);
    if (result != CUDA_ERROR_NOT_READY) check(result, cuStreamQuery.name);
    return result == CUDA_SUCCESS;
  }

 private:
  void select(int ordinal) override {
    CUdevice device = 0;
    CUcontext context = nullptr;
    call(cuDeviceGet, &device, ordinal);
    call(cuDevicePrimaryCtxRetain, &context, device);
    call(cuCtxSetCurrent, context);
    call(cuStreamCreate, &stream_, static_cast<unsigned>(CU_STREAM_NON_BLOCKING));
    query_stream_ = require(library_, cuStreamQuery);
  }

  template <class Function, class... Arguments>
  void call(Symbol<Function> symbol, Arguments... arguments) const {
    check(require(library_, symbol)(arguments...), symbol.name);
  }

  void check(CUresult result, const char* name) const {
    if (result != CUDA_SUCCESS) fail(name, explain(result), result == CUDA_ERROR_OUT_OF_MEMORY);
  }

  std::string explain(CUresult result) const {
    const auto error_string = library_.find(cuGetErrorString);
    const char* text = nullptr;
    if (error_string == nullptr || error_string(result, &text) != CUDA_SUCCESS || text == nullptr) {
      // The CUDA Toolkit's stub library fails every call, including cuGetErrorString.
      text = result == CUDA_ERROR_STUB_LIBRARY ? "libcuda.so.1 is the toolkit's stub, not a driver" : "unknown error";
    }
    return text + (" (CUDA error " + std::to_string(static_cast<unsigned>(result)) + ")");
  }

  // Null if the driver is too old to know the attribute.
  std::optional<bool> has_attribute(CUdevice_attribute attribute, CUdevice device) const {
    const auto get = library_.find(cuDeviceGetAttribute);
    int value = 0;
    return get != nullptr && get(&value, attribute, device) == CUDA_SUCCESS ? std::optional(value != 0) : std::nullopt;
  }

  Library library_;
  PointerTo<cuStreamQuery> query_stream_ = nullptr;  // looked up once, because it is called while operations are timed
  CUstream stream_ = nullptr;
};

}  // namespace

std::unique_ptr<GpuRuntime> load_cuda(const std::vector<std::string>& files) {
  return std::make_unique<CudaRuntime>(files);
}

}  // namespace fabricgate::node
