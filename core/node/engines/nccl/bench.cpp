#include "node/engines/nccl/bench.hpp"

#include <algorithm>
#include <thread>

namespace fabricgate::node {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;
constexpr std::uint64_t pinned_floats = std::uint64_t{4} << 20U;
static_assert(pinned_floats >= Pattern::period);

// A nap is added to the measured time, so only a wait that is already a thousand times longer takes one.
void pause_after(Seconds waited) {
  if (waited < 50ms) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::min<Seconds>(waited / 1000, 1ms));
  }
}

}  // namespace

// nccl-tests keeps back this much for NCCL and splits the rest among three buffers. We need only two, but take the
// same third, so that both end at the same size on the same GPU.
std::uint64_t largest_message(GpuMemory memory) {
  const std::uint64_t started_blocks = (memory.total + 16 * gibibyte - 1) / (16 * gibibyte);
  const std::uint64_t usual_reserve = (std::min<std::uint64_t>(started_blocks, 4) + 1) * gibibyte;
  const std::uint64_t reserve = std::min<std::uint64_t>(usual_reserve, memory.total / 4);
  if (memory.free <= reserve) return 0;
  return std::min((memory.total - reserve) / 3, (memory.free - reserve) / 2);
}

void Bench::allocate(std::uint64_t smallest, std::uint64_t largest) {
  smallest_ = smallest;
  largest_ = largest;
  send_ = gpu_.allocate(largest);
  receive_ = gpu_.allocate(largest);
  pinned_ = gpu_.allocate_pinned(std::min(largest / sizeof(float), pinned_floats));
}

void Bench::prepare(const Pattern& pattern, std::uint64_t bytes, Placement placement, Pulse& pulse) const {
  const CUdeviceptr target = input(placement);
  const auto first_period = pinned_.first(std::min<std::uint64_t>(bytes / sizeof(float), Pattern::period));
  pattern.fill(first_period);
  gpu_.upload(target, first_period);
  for (std::uint64_t filled = first_period.size_bytes(); filled < bytes; filled *= 2) {
    gpu_.copy(target + filled, target, std::min(filled, bytes - filled));
  }
  if (placement == Placement::out_of_place) gpu_.fill_with_nan(receive_, bytes);
  wait(WaitsFor::own_gpu, pulse);
}

Seconds Bench::reduce(std::uint64_t bytes, Placement placement, Seconds pace, Pulse& pulse) const {
  return run(bytes, placement, 1, pace, pulse);
}

std::uint64_t Bench::count_wrong(const Pattern& pattern, std::uint64_t bytes, Pulse& pulse) const {
  const std::uint64_t count = bytes / sizeof(float);
  std::uint64_t wrong = 0;
  for (std::uint64_t first = 0; first < count; first += pinned_.size()) {
    const auto piece = pinned_.first(std::min<std::uint64_t>(pinned_.size(), count - first));
    gpu_.download(piece, receive_ + first * sizeof(float));
    wait(WaitsFor::own_gpu, pulse);
    wrong += pattern.count_wrong(piece, first);
  }
  return wrong;
}

Seconds Bench::time(std::uint64_t bytes, Placement placement, int iterations, Seconds pace, Pulse& pulse) const {
  // The barrier is a small all-reduce. One through the core would release the ranks milliseconds apart.
  reduce(smallest_, Placement::out_of_place, {}, pulse);
  return run(bytes, placement, iterations, pace, pulse);
}

Seconds Bench::run(std::uint64_t bytes, Placement placement, int iterations, Seconds pace, Pulse& pulse) const {
  // The stream shows no progress until its last operation ends, and a slow fabric is not a hung one.
  pulse.beat(2 * iterations * pace);
  const auto start = Pulse::Clock::now();
  for (int iteration = 0; iteration < iterations; ++iteration) queue(bytes, placement, iteration, pulse);
  wait(WaitsFor::peers, pulse);
  return Seconds(Pulse::Clock::now() - start) / iterations;
}

// Successive operations move through the buffers, so that small ones do not run from the GPU's cache.
void Bench::queue(std::uint64_t bytes, Placement placement, int iteration, const Pulse& pulse) const {
  const std::uint64_t offset = static_cast<std::uint64_t>(iteration) % (largest_ / bytes) * bytes;
  communicator_.sum_floats(input(placement) + offset, receive_ + offset, bytes, gpu_.stream(), pulse);
}

void Bench::wait(WaitsFor waits_for, Pulse& pulse) const {
  const auto start = Pulse::Clock::now();
  const auto look_for_failure = [&] {
    pulse.throw_if_cancelled();
    if (waits_for == WaitsFor::peers) communicator_.throw_if_failed();
  };
  // NCCL is asked first, as a lost peer can also fault this GPU, and last, as a failed operation can end early.
  look_for_failure();
  while (!gpu_.idle()) {
    pause_after(Pulse::Clock::now() - start);
    look_for_failure();
  }
  look_for_failure();
  pulse.beat();
}

}  // namespace fabricgate::node
