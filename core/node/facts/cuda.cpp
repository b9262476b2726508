#include <array>

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "node/facts/libraries.hpp"
#include "node/nvidia/cuda.hpp"

namespace fabricgate::node {
namespace {

class Driver {
 public:
  template <class Function, class... Arguments>
  void call(Symbol<Function> symbol, Arguments... arguments) const {
    if (const CUresult result = library_.require(symbol)(arguments...); result != CUDA_SUCCESS) {
      throw Error("gpu.driver"_id, std::string(symbol.name) + " failed: " + describe(result));
    }
  }

  // Returns nullopt if the driver is too old to know the attribute.
  std::optional<bool> has_attribute(CUdevice_attribute attribute, CUdevice device) const {
    const auto get = library_.find(cuDeviceGetAttribute);
    int value = 0;
    return get != nullptr && get(&value, attribute, device) == CUDA_SUCCESS ? std::optional(value != 0) : std::nullopt;
  }

 private:
  std::string describe(CUresult result) const {
    const auto error_string = library_.find(cuGetErrorString);
    const char* text = nullptr;
    std::string code = "CUDA error " + std::to_string(static_cast<unsigned>(result));
    if (error_string == nullptr || error_string(result, &text) != CUDA_SUCCESS || text == nullptr) return code;
    return text + (" (" + code + ")");
  }

  Library library_{"libcuda.so.1"};
};

CudaDevice query_device(const Driver& driver, int ordinal) {
  constexpr int text_size = 256;
  std::array<char, text_size + 1> name{};
  std::array<char, text_size + 1> bus_id{};
  CUdevice device = 0;
  std::size_t memory = 0;
  driver.call(cuDeviceGet, &device, ordinal);
  driver.call(cuDeviceGetName, name.data(), text_size, device);
  driver.call(cuDeviceGetPCIBusId, bus_id.data(), text_size, device);
  driver.call(cuDeviceTotalMem_v2, &memory, device);
  return {.name = name.data(),
          .pci = lower(bus_id.data()),
          .memory_bytes = memory,
          .dma_buf = driver.has_attribute(CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED, device)};
}

}  // namespace

CudaFacts query_cuda() {
  CudaFacts facts;
  try {
    const Driver driver;
    int version = 0;
    driver.call(cuDriverGetVersion, &version);  // before cuInit, so that we get the version even if cuInit fails
    facts.driver_version = version;
    driver.call(cuInit, 0U);
    int count = 0;
    driver.call(cuDeviceGetCount, &count);
    for (int ordinal = 0; ordinal < count; ++ordinal) facts.devices.push_back(query_device(driver, ordinal));
    if (count == 0) facts.error = "the CUDA driver found no GPU";
  } catch (const Error& error) {
    facts.error = error.what();
    facts.devices.clear();
  }
  return facts;
}

}  // namespace fabricgate::node
