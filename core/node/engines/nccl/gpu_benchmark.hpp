#pragma once

#include "node/engines/nccl/communicator.hpp"
#include "node/engines/pattern.hpp"

namespace fabricgate::node {

enum class Placement { out_of_place, in_place };

// The largest message that a GPU has room for.
std::uint64_t largest_message(GpuMemory memory);

// A rank's GPU, communicator and two buffers. Each method that takes a Heartbeat returns only when the stream is idle.
// `bytes` is always a size that buffers_for has rounded.
class GpuBenchmark {
 public:
  explicit GpuBenchmark(const RankSpec& spec);

  const GpuRuntime& gpu() const { return *gpu_; }
  Communicator& communicator() { return communicator_; }

  void allocate(std::uint64_t smallest, std::uint64_t largest);

  // Writes the pattern to the input, and NaN to whatever part of the output is not also input.
  void prepare(const Pattern& pattern, std::uint64_t bytes, Placement placement, Heartbeat& heartbeat) const;
  // Runs one operation and returns its time. `estimate` is the expected time, which extends the hang timeout.
  Seconds run_once(std::uint64_t bytes, Placement placement, Seconds estimate, Heartbeat& heartbeat) const;
  std::uint64_t count_wrong(const Pattern& pattern, std::uint64_t bytes, Placement placement,
                            Heartbeat& heartbeat) const;

  // Runs a barrier, then `iterations` operations back to back. Returns the mean time of one operation.
  Seconds time(std::uint64_t bytes, Placement placement, int iterations, Seconds estimate, Heartbeat& heartbeat) const;

  // Sends one float to a rank and receives one from another. Either may be Transfer::nobody.
  void exchange(int to, int from, Heartbeat& heartbeat) const;

 private:
  // Where one operation reads and writes.
  struct Operands {
    Buffers floats;
    GpuAddress input = 0;
    GpuAddress output = 0;
  };

  Operands operands(std::uint64_t bytes, Placement placement) const;
  void barrier(Heartbeat& heartbeat) const;
  Seconds run(std::uint64_t bytes, Placement placement, int iterations, Seconds estimate, Heartbeat& heartbeat) const;
  void wait(WaitsFor waits_for, Heartbeat& heartbeat) const;

  std::unique_ptr<GpuRuntime> gpu_;
  Communicator communicator_;
  const CollectiveTraits& traits_;
  int rank_;
  int ranks_;
  std::uint64_t smallest_ = 0;
  std::uint64_t largest_ = 0;
  GpuAddress send_ = 0;
  GpuAddress receive_ = 0;
  std::span<float> pinned_;
};

}  // namespace fabricgate::node
