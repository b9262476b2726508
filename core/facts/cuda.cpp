#include <array>

#include "base/error.hpp"
#include "base/library.hpp"
#include "fabricgate/text.hpp"
#include "facts/libraries.hpp"

namespace fabricgate {
namespace {

// The calls are declared here so that facts need no CUDA headers. CUresult and CUdevice are both int.
class Driver {
 public:
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    int (*function)(Arguments...) = nullptr;
    library_.bind(function, name);
    if (const int result = function(arguments...); result != 0) {
      throw Error("gpu.driver", std::string(name) + " failed: " + describe(result));
    }
  }

  // Null where the driver is too old to know the attribute.
  std::optional<bool> has_attribute(int attribute, int device) const {
    const auto get = reinterpret_cast<int (*)(int*, int, int)>(library_.find("cuDeviceGetAttribute"));
    int value = 0;
    return get != nullptr && get(&value, attribute, device) == 0 ? std::optional(value != 0) : std::nullopt;
  }

 private:
  std::string describe(int result) const {
    const auto error_string = reinterpret_cast<int (*)(int, const char**)>(library_.find("cuGetErrorString"));
    const char* text = nullptr;
    std::string code = "CUDA error " + std::to_string(result);
    if (error_string == nullptr || error_string(result, &text) != 0 || text == nullptr) return code;
    return text + (" (" + code + ")");
  }

  Library library_{"libcuda.so.1"};
};

CudaDevice ask_device(const Driver& driver, int ordinal) {
  constexpr int dma_buf_supported = 124;  // CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED
  constexpr int text_size = 256;
  std::array<char, text_size + 1> name{};
  std::array<char, text_size + 1> bus_id{};
  int device = 0;
  std::size_t memory = 0;
  driver.call("cuDeviceGet", &device, ordinal);
  driver.call("cuDeviceGetName", name.data(), text_size, device);
  driver.call("cuDeviceGetPCIBusId", bus_id.data(), text_size, device);
  driver.call("cuDeviceTotalMem_v2", &memory, device);
  return {.name = name.data(),
          .pci = lower(bus_id.data()),
          .memory_bytes = memory,
          .dma_buf = driver.has_attribute(dma_buf_supported, device)};
}

}  // namespace

CudaFacts ask_cuda() {
  CudaFacts facts;
  try {
    const Driver driver;
    int version = 0;
    driver.call("cuDriverGetVersion", &version);  // it needs no cuInit, so a driver that fails still tells it
    facts.driver_version = version;
    driver.call("cuInit", 0U);
    int count = 0;
    driver.call("cuDeviceGetCount", &count);
    for (int ordinal = 0; ordinal < count; ++ordinal) facts.devices.push_back(ask_device(driver, ordinal));
    if (count == 0) facts.error = "the CUDA driver offers no device";
  } catch (const Error& error) {
    facts.error = error.what();
    facts.devices.clear();
  }
  return facts;
}

}  // namespace fabricgate
