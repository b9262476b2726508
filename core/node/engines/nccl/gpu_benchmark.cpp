#include "node/engines/nccl/gpu_benchmark.hpp"

#include <algorithm>
#include <thread>

namespace fabricgate::node {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;
constexpr std::uint64_t pinned_floats = std::uint64_t{4} << 20U;
static_assert(pinned_floats >= Pattern::longest_period);

// Sleeping can add to the measured time. So only yield at first, and later sleep for at most 0.1% of the time waited.
void pause_after(Seconds waited) {
  if (waited < 50ms) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::min<Seconds>(waited / 1000, 1ms));
  }
}

}  // namespace

// Like nccl-tests, reserve some memory for NCCL. nccl-tests splits the rest among three buffers. We need only two
// buffers, but still limit each to one third, so that both tools stop at the same size on the same GPU.
std::uint64_t largest_message(GpuMemory memory) {
  const std::uint64_t started_blocks = (memory.total + 16 * gibibyte - 1) / (16 * gibibyte);
  const std::uint64_t usual_reserve = (std::min<std::uint64_t>(started_blocks, 4) + 1) * gibibyte;
  const std::uint64_t reserve = std::min<std::uint64_t>(usual_reserve, memory.total / 4);
  if (memory.free <= reserve) return 0;
  return std::min((memory.total - reserve) / 3, (memory.free - reserve) / 2);
}

void GpuBenchmark::allocate(std::uint64_t smallest, std::uint64_t largest) {
  smallest_ = smallest;
  largest_ = largest;
  send_ = gpu_.allocate(largest);
  receive_ = gpu_.allocate(largest);
  pinned_ = gpu_.allocate_pinned(std::min(largest / sizeof(float), pinned_floats));
}

void GpuBenchmark::prepare(const Pattern& pattern, std::uint64_t bytes, Placement placement,
                           Heartbeat& heartbeat) const {
  const CUdeviceptr target = input(placement);
  const auto first_period = pinned_.first(std::min<std::uint64_t>(bytes / sizeof(float), pattern.period()));
  pattern.fill(first_period);
  gpu_.upload(target, first_period);
  for (std::uint64_t filled = first_period.size_bytes(); filled < bytes; filled *= 2) {
    gpu_.copy(target + filled, target, std::min(filled, bytes - filled));
  }
  if (placement == Placement::out_of_place) gpu_.fill_with_nan(receive_, bytes);
  wait(WaitsFor::own_gpu, heartbeat);
}

Seconds GpuBenchmark::reduce(std::uint64_t bytes, Placement placement, Seconds estimate, Heartbeat& heartbeat) const {
  return run(bytes, placement, 1, estimate, heartbeat);
}

std::uint64_t GpuBenchmark::count_wrong(const Pattern& pattern, std::uint64_t bytes, Heartbeat& heartbeat) const {
  const std::uint64_t count = bytes / sizeof(float);
  std::uint64_t wrong = 0;
  for (std::uint64_t first = 0; first < count; first += pinned_.size()) {
    const auto piece = pinned_.first(std::min<std::uint64_t>(pinned_.size(), count - first));
    gpu_.download(piece, receive_ + first * sizeof(float));
    wait(WaitsFor::own_gpu, heartbeat);
    wrong += pattern.count_wrong(piece, first);
  }
  return wrong;
}

Seconds GpuBenchmark::time(std::uint64_t bytes, Placement placement, int iterations, Seconds estimate,
                           Heartbeat& heartbeat) const {
  // Use a small all-reduce as the barrier. A barrier through the core would release the ranks milliseconds apart.
  reduce(smallest_, Placement::out_of_place, {}, heartbeat);
  return run(bytes, placement, iterations, estimate, heartbeat);
}

Seconds GpuBenchmark::run(std::uint64_t bytes, Placement placement, int iterations, Seconds estimate,
                          Heartbeat& heartbeat) const {
  // The stream shows no progress until its last operation ends. Extend the timeout, so that a slow fabric is not
  // reported as hung.
  heartbeat.beat(2 * iterations * estimate);
  const auto start = Heartbeat::Clock::now();
  for (int iteration = 0; iteration < iterations; ++iteration) queue(bytes, placement, iteration, heartbeat);
  wait(WaitsFor::peers, heartbeat);
  return Seconds(Heartbeat::Clock::now() - start) / iterations;
}

// Each operation uses the next offset in the buffers, so that small operations are not served from the GPU's cache.
void GpuBenchmark::queue(std::uint64_t bytes, Placement placement, int iteration, const Heartbeat& heartbeat) const {
  const std::uint64_t offset = static_cast<std::uint64_t>(iteration) % (largest_ / bytes) * bytes;
  communicator_.sum_floats(input(placement) + offset, receive_ + offset, bytes, gpu_.stream(), heartbeat);
}

void GpuBenchmark::wait(WaitsFor waits_for, Heartbeat& heartbeat) const {
  const auto start = Heartbeat::Clock::now();
  const auto look_for_failure = [&] {
    heartbeat.throw_if_cancelled();
    if (waits_for == WaitsFor::peers) communicator_.throw_if_failed();
  };
  // Check NCCL before the GPU, because a lost peer can also cause an error on this GPU. Check NCCL again at the end,
  // because a failed operation can also leave the stream idle.
  look_for_failure();
  while (!gpu_.idle()) {
    pause_after(Heartbeat::Clock::now() - start);
    look_for_failure();
  }
  look_for_failure();
  heartbeat.beat();
}

}  // namespace fabricgate::node
