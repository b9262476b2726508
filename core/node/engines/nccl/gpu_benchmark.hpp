#pragma once

#include "node/engines/nccl/communicator.hpp"
#include "node/engines/nccl/gpu.hpp"
#include "node/engines/pattern.hpp"

namespace fabricgate::node {

enum class Placement { out_of_place, in_place };

// The largest message that a GPU has room for.
std::uint64_t largest_message(GpuMemory memory);

// A rank's GPU, communicator and two buffers. Each method that takes a Heartbeat returns only when the stream is idle.
class GpuBenchmark {
 public:
  explicit GpuBenchmark(int device) : gpu_(device) {}

  const Gpu& gpu() const { return gpu_; }
  Communicator& communicator() { return communicator_; }

  void allocate(std::uint64_t smallest, std::uint64_t largest);

  // Writes the pattern to the input buffer. For an out-of-place operation, also fills the output buffer with NaN.
  void prepare(const Pattern& pattern, std::uint64_t bytes, Placement placement, Heartbeat& heartbeat) const;
  // Runs one operation and returns its time. `estimate` is the expected time, which extends the hang timeout.
  Seconds reduce(std::uint64_t bytes, Placement placement, Seconds estimate, Heartbeat& heartbeat) const;
  std::uint64_t count_wrong(const Pattern& pattern, std::uint64_t bytes, Heartbeat& heartbeat) const;

  // Runs a barrier, then `iterations` operations back to back. Returns the mean time of one operation.
  Seconds time(std::uint64_t bytes, Placement placement, int iterations, Seconds estimate, Heartbeat& heartbeat) const;

 private:
  CUdeviceptr input(Placement placement) const { return placement == Placement::in_place ? receive_ : send_; }
  Seconds run(std::uint64_t bytes, Placement placement, int iterations, Seconds estimate, Heartbeat& heartbeat) const;
  void queue(std::uint64_t bytes, Placement placement, int iteration, const Heartbeat& heartbeat) const;
  void wait(WaitsFor waits_for, Heartbeat& heartbeat) const;

  Gpu gpu_;
  Communicator communicator_;
  std::uint64_t smallest_ = 0;
  std::uint64_t largest_ = 0;
  CUdeviceptr send_ = 0;
  CUdeviceptr receive_ = 0;
  std::span<float> pinned_;
};

}  // namespace fabricgate::node
