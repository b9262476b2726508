// The one interface through which the agent drives a GPU, whichever vendor made it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/error.hpp"
#include "base/library.hpp"
#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::node {

// An address in a GPU's memory.
using GpuAddress = std::uint64_t;
// The runtime's own handle for a stream, which the collective library takes too.
using GpuStream = void*;

inline void* as_pointer(GpuAddress address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr): the APIs take device pointers
}

struct GpuMemory {
  std::size_t free = 0;
  std::size_t total = 0;
};

// The next steps for NVIDIA's GPUs. The core replaces them with those of another vendor's plugin.
inline constexpr const char* install_driver =
    "Check that nvidia-smi works on this node. In a container, use the NVIDIA container runtime, and keep the "
    "toolkit's stubs folder out of LD_LIBRARY_PATH.";
inline constexpr const char* expose_gpus =
    "Compare nvidia-smi -L with the GPUs that this node should have, and check CUDA_VISIBLE_DEVICES and the job's GPU "
    "request.";

// Use a runtime only from the thread that called `open`. Nothing is freed until the process exits. `start` throws
// gpu.driver or gpu.absent, and the other members gpu.memory or gpu.error.
class GpuRuntime {
 public:
  virtual ~GpuRuntime() = default;

  // CUDA's version of the driver, which is known even if `start` fails. Null for another runtime.
  virtual std::optional<int> driver_version() const = 0;
  // Starts the driver, and returns the number of GPUs that it offers.
  virtual int start() = 0;
  virtual CudaDevice describe(int ordinal) const = 0;

  // Starts the driver, and makes one GPU and a new stream on it the subject of the members below.
  void open(int ordinal);
  virtual GpuStream stream() const = 0;
  virtual GpuMemory memory() const = 0;
  virtual GpuAddress allocate(std::uint64_t bytes) const = 0;
  virtual std::span<float> allocate_pinned(std::uint64_t count) const = 0;

  // The next four queue their work on the stream, and do not wait for it.
  virtual void upload(GpuAddress to, std::span<float> from) const = 0;
  virtual void download(std::span<float> to, GpuAddress from) const = 0;
  virtual void copy(GpuAddress to, GpuAddress from, std::uint64_t bytes) const = 0;
  virtual void fill_with_nan(GpuAddress to, std::uint64_t bytes) const = 0;
  virtual bool idle() const = 0;

 protected:
  static constexpr int quiet_nan = 0x7fc00000;
  static constexpr int text_size = 256;

  template <class Function>
  static Function* require(const Library& library, Symbol<Function> symbol) try {
    return library.require(symbol);
  } catch (const Error& missing) {
    throw Error("gpu.driver"_id, missing.what(), install_driver);
  }

  virtual void select(int ordinal) = 0;
  // As in "cuMemAlloc failed for GPU 0: " followed by `error`.
  std::string failure_of(const char* call, const std::string& error) const;
  [[noreturn]] void fail(const char* call, const std::string& error, bool out_of_memory) const;

 private:
  std::optional<int> opened_;
};

// Throws Error "gpu.driver" if no library with the runtime's API loads.
std::unique_ptr<GpuRuntime> load_runtime(const GpuLibraries& libraries);

// These two throw Error "library.missing".
std::unique_ptr<GpuRuntime> load_cuda(const std::vector<std::string>& files);
std::unique_ptr<GpuRuntime> load_hip(const std::vector<std::string>& files);

}  // namespace fabricgate::node
