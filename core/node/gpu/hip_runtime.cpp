// HIP, the runtime of AMD's GPUs. It has no contexts: hipSetDevice chooses the GPU for its thread.
#include <array>

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "node/gpu/runtime.hpp"
#include "node/hip/hip.hpp"

namespace fabricgate::node {
namespace {

class HipRuntime : public GpuRuntime {
 public:
  explicit HipRuntime(const std::vector<std::string>& files) : library_(Library::first_of(files, hipInit.name)) {}

  std::optional<int> driver_version() const override { return std::nullopt; }

  // HIP gives the same errors for a node with no GPU as for one whose /dev/kfd does not open.
  int start() override {
    if (const hipError_t result = require(library_, hipInit)(0); result != hipSuccess)
      throw Error("gpu.driver"_id, failure_of(hipInit.name, explain(result)));
    int count = 0;
    call(hipGetDeviceCount, &count);
    return count;
  }

  CudaDevice describe(int ordinal) const override {
    std::array<char, text_size + 1> name{};
    std::array<char, text_size + 1> bus_id{};
    std::size_t memory = 0;
    call(hipDeviceGetName, name.data(), text_size, ordinal);
    call(hipDeviceGetPCIBusId, bus_id.data(), text_size, ordinal);
    call(hipDeviceTotalMem, &memory, ordinal);
    return {.name = name.data(), .pci = lower(bus_id.data()), .memory_bytes = memory};
  }

  GpuStream stream() const override { return stream_; }

  GpuMemory memory() const override {
    GpuMemory memory;
    call(hipMemGetInfo, &memory.free, &memory.total);
    return memory;
  }

  GpuAddress allocate(std::uint64_t bytes) const override {
    void* address = nullptr;
    call(hipMalloc, &address, bytes);
    return reinterpret_cast<GpuAddress>(address);
  }

  std::span<float> allocate_pinned(std::uint64_t count) const override {
    void* address = nullptr;
    call(hipHostMalloc, &address, count * sizeof(float), unsigned{hipHostMallocDefault});
    return {static_cast<float*>(address), count};
  }

  void upload(GpuAddress to, std::span<float> from) const override {
    call(hipMemcpyHtoDAsync, as_pointer(to), from.data(), from.size_bytes(), stream_);
  }

  void download(std::span<float> to, GpuAddress from) const override {
    call(hipMemcpyDtoHAsync, to.data(), as_pointer(from), to.size_bytes(), stream_);
  }

  void copy(GpuAddress to, GpuAddress from, std::uint64_t bytes) const override {
    call(hipMemcpyDtoDAsync, as_pointer(to), as_pointer(from), bytes, stream_);
  }

  void fill_with_nan(GpuAddress to, std::uint64_t bytes) const override {
    call(hipMemsetD32Async, as_pointer(to), quiet_nan, bytes / sizeof(float), stream_);
  }

  bool idle() const override {
    const hipError_t result = query_stream_(stream_);
    if (result != hipErrorNotReady) check(result, hipStreamQuery.name);
    return result == hipSuccess;
  }

 private:
  void select(int ordinal) override {
    call(hipSetDevice, ordinal);
    call(hipStreamCreateWithFlags, &stream_, unsigned{hipStreamNonBlocking});
    query_stream_ = require(library_, hipStreamQuery);
  }

  template <class Function, class... Arguments>
  void call(Symbol<Function> symbol, Arguments... arguments) const {
    check(require(library_, symbol)(arguments...), symbol.name);
  }

  void check(hipError_t result, const char* name) const {
    if (result != hipSuccess) fail(name, explain(result), result == hipErrorOutOfMemory);
  }

  std::string explain(hipError_t result) const {
    return require(library_, hipGetErrorString)(result) +
           (" (HIP error " + std::to_string(static_cast<unsigned>(result)) + ")");
  }

  Library library_;
  PointerTo<hipStreamQuery> query_stream_ = nullptr;  // looked up once, because it is called while operations are timed
  hipStream_t stream_ = nullptr;
};

}  // namespace

std::unique_ptr<GpuRuntime> load_hip(const std::vector<std::string>& files) {
  return std::make_unique<HipRuntime>(files);
}

}  // namespace fabricgate::node
