#pragma once

#include "node/engines/nccl/communicator.hpp"
#include "node/engines/nccl/gpu.hpp"
#include "node/engines/pattern.hpp"

namespace fabricgate::node {

enum class Placement { out_of_place, in_place };

// The largest message that a GPU has room for.
std::uint64_t largest_message(GpuMemory memory);

// A rank's GPU, communicator and two buffers. Each member that takes a pulse returns with the stream idle.
class Bench {
 public:
  explicit Bench(int device) : gpu_(device) {}

  const Gpu& gpu() const { return gpu_; }
  Communicator& communicator() { return communicator_; }

  void allocate(std::uint64_t smallest, std::uint64_t largest);

  // Writes the pattern to the operation's input, and NaN to its output if that is elsewhere.
  void prepare(const Pattern& pattern, std::uint64_t bytes, Placement placement, Pulse& pulse) const;
  // One operation, and its time. `pace` is what it should take.
  Seconds reduce(std::uint64_t bytes, Placement placement, Seconds pace, Pulse& pulse) const;
  std::uint64_t count_wrong(const Pattern& pattern, std::uint64_t bytes, Pulse& pulse) const;

  // The mean of `iterations` operations queued back to back, after a barrier.
  Seconds time(std::uint64_t bytes, Placement placement, int iterations, Seconds pace, Pulse& pulse) const;

 private:
  CUdeviceptr input(Placement placement) const { return placement == Placement::in_place ? receive_ : send_; }
  Seconds run(std::uint64_t bytes, Placement placement, int iterations, Seconds pace, Pulse& pulse) const;
  void queue(std::uint64_t bytes, Placement placement, int iteration, const Pulse& pulse) const;
  void wait(WaitsFor waits_for, Pulse& pulse) const;

  Gpu gpu_;
  Communicator communicator_;
  std::uint64_t smallest_ = 0;
  std::uint64_t largest_ = 0;
  CUdeviceptr send_ = 0;
  CUdeviceptr receive_ = 0;
  std::span<float> pinned_;
};

}  // namespace fabricgate::node
