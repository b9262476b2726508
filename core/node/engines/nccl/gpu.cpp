#include "node/engines/nccl/gpu.hpp"

#include <array>

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

constexpr const char* install_driver =
    "Check that nvidia-smi works on this node. In a container, use the NVIDIA container runtime, and keep the "
    "toolkit's stubs folder out of LD_LIBRARY_PATH.";
constexpr const char* expose_gpus =
    "Compare nvidia-smi -L with the GPUs that this node should have, and check CUDA_VISIBLE_DEVICES and the job's GPU "
    "request.";

}  // namespace

Gpu::Driver Gpu::load_driver() {
  try {
    return {};
  } catch (const Error& missing) {
    throw Error("gpu.driver"_id, missing.what(), install_driver);
  }
}

Gpu::Gpu(int ordinal) : ordinal_(ordinal) {
  start_driver();
  int count = 0;
  check(driver_.device_count(&count), "cuDeviceGetCount");
  if (ordinal >= count) {
    throw Error("gpu.absent"_id,
                "this rank needs GPU " + std::to_string(ordinal) + ", and the driver shows " + counted(count, "GPU"),
                expose_gpus);
  }
  check(driver_.device(&device_, ordinal), "cuDeviceGet");
  CUcontext context = nullptr;
  check(driver_.retain_context(&context, device_), "cuDevicePrimaryCtxRetain");
  check(driver_.set_context(context), "cuCtxSetCurrent");
  check(driver_.create_stream(&stream_, static_cast<unsigned>(CU_STREAM_NON_BLOCKING)), "cuStreamCreate");
}

void Gpu::start_driver() const {
  const CUresult result = driver_.init(0);
  if (result == CUDA_ERROR_NO_DEVICE) throw Error("gpu.absent"_id, describe(result, "cuInit"), expose_gpus);
  if (result == CUDA_ERROR_SYSTEM_NOT_READY) {
    throw Error("gpu.driver"_id, describe(result, "cuInit"),
                "Check that nvidia-fabricmanager is running on this node.");
  }
  if (result != CUDA_SUCCESS) throw Error("gpu.driver"_id, describe(result, "cuInit"), install_driver);
}

std::string Gpu::describe(CUresult result, const char* call) const {
  const char* text = nullptr;
  if (driver_.error_string == nullptr || driver_.error_string(result, &text) != CUDA_SUCCESS || text == nullptr) {
    // The CUDA Toolkit's stub library fails every call, including cuGetErrorString.
    text = result == CUDA_ERROR_STUB_LIBRARY ? "libcuda.so.1 is the toolkit's stub, not a driver" : "unknown error";
  }
  return std::string(call) + " failed for GPU " + std::to_string(ordinal_) + ": " + text + " (CUDA error " +
         std::to_string(static_cast<unsigned>(result)) + ")";
}

void Gpu::check(CUresult result, const char* call) const {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    throw Error("gpu.memory"_id, describe(result, call),
                "End the other processes that nvidia-smi shows on this GPU, or lower --max-bytes.");
  }
  throw Error("gpu.error"_id, describe(result, call));
}

std::string Gpu::name() const {
  std::array<char, 256> text{};
  check(driver_.device_name(text.data(), text.size() - 1, device_), "cuDeviceGetName");
  return text.data();
}

std::string Gpu::bus_id() const {
  std::array<char, 32> text{};
  check(driver_.device_bus_id(text.data(), text.size() - 1, device_), "cuDeviceGetPCIBusId");
  const std::string_view address = text.data();
  return lower(address.substr(0, address.find('.')));
}

GpuMemory Gpu::memory() const {
  GpuMemory memory;
  check(driver_.memory_info(&memory.free, &memory.total), "cuMemGetInfo");
  return memory;
}

CUdeviceptr Gpu::allocate(std::uint64_t bytes) const {
  CUdeviceptr address = 0;
  check(driver_.allocate(&address, bytes), "cuMemAlloc");
  return address;
}

std::span<float> Gpu::allocate_pinned(std::uint64_t count) const {
  void* address = nullptr;
  check(driver_.allocate_pinned(&address, count * sizeof(float)), "cuMemAllocHost");
  return {static_cast<float*>(address), count};
}

void Gpu::upload(CUdeviceptr to, std::span<const float> from) const {
  check(driver_.upload(to, from.data(), from.size_bytes(), stream_), "cuMemcpyHtoDAsync");
}

void Gpu::download(std::span<float> to, CUdeviceptr from) const {
  check(driver_.download(to.data(), from, to.size_bytes(), stream_), "cuMemcpyDtoHAsync");
}

void Gpu::copy(CUdeviceptr to, CUdeviceptr from, std::uint64_t bytes) const {
  check(driver_.copy(to, from, bytes, stream_), "cuMemcpyDtoDAsync");
}

void Gpu::fill_with_nan(CUdeviceptr to, std::uint64_t bytes) const {
  constexpr unsigned quiet_nan = 0x7fc00000;
  check(driver_.set_words(to, quiet_nan, bytes / sizeof(float), stream_), "cuMemsetD32Async");
}

bool Gpu::idle() const {
  const CUresult result = driver_.query_stream(stream_);
  if (result == CUDA_ERROR_NOT_READY) return false;
  check(result, "cuStreamQuery");
  return true;
}

}  // namespace fabricgate::node
