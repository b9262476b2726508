#include "node/engines/nccl/gpu_benchmark.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "model/protocol/gpu_vendor.hpp"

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

GpuLibraries libraries_of(const RankSpec& spec) {
  return spec.gpu_libraries.value_or(built_in_vendor().gpus.libraries);
}

std::unique_ptr<GpuRuntime> open_gpu(const RankSpec& spec) {
  std::unique_ptr<GpuRuntime> gpu = load_runtime(libraries_of(spec));
  gpu->open(spec.local_rank);
  return gpu;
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

GpuBenchmark::GpuBenchmark(const RankSpec& spec)
    : gpu_(open_gpu(spec)),
      communicator_(spec.collective, libraries_of(spec)),
      traits_(traits_of(spec.collective)),
      rank_(spec.rank),
      ranks_(spec.ranks) {}

void GpuBenchmark::allocate(std::uint64_t smallest, std::uint64_t largest) {
  smallest_ = smallest;
  largest_ = largest;
  send_ = gpu_->allocate(largest);
  receive_ = gpu_->allocate(largest);
  pinned_ = gpu_->allocate_pinned(std::min(largest / sizeof(float), pinned_floats));
}

// In place, the smaller buffer is this rank's own block of the larger one.
GpuBenchmark::Operands GpuBenchmark::operands(std::uint64_t bytes, Placement placement) const {
  const Buffers floats = buffers_for(traits_.collective, bytes, ranks_);
  if (placement == Placement::out_of_place) return {.floats = floats, .input = send_, .output = receive_};
  const GpuAddress own_block = receive_ + static_cast<std::uint64_t>(rank_) * floats.count * sizeof(float);
  return {.floats = floats,
          .input = floats.input < floats.output ? own_block : receive_,
          .output = floats.output < floats.input ? own_block : receive_};
}

void GpuBenchmark::prepare(const Pattern& pattern, std::uint64_t bytes, Placement placement,
                           Heartbeat& heartbeat) const {
  const auto [floats, input, output] = operands(bytes, placement);
  if (placement == Placement::out_of_place || floats.input < floats.output)
    gpu_->fill_with_nan(output, floats.output * sizeof(float));
  const auto first_period = pinned_.first(std::min<std::uint64_t>(floats.input, pattern.period()));
  pattern.fill(first_period);
  gpu_->upload(input, first_period);
  const std::uint64_t input_bytes = floats.input * sizeof(float);
  for (std::uint64_t filled = first_period.size_bytes(); filled < input_bytes; filled *= 2) {
    gpu_->copy(input + filled, input, std::min(filled, input_bytes - filled));
  }
  wait(WaitsFor::own_gpu, heartbeat);
}

Seconds GpuBenchmark::run_once(std::uint64_t bytes, Placement placement, Seconds estimate, Heartbeat& heartbeat) const {
  return run(bytes, placement, 1, estimate, heartbeat);
}

std::uint64_t GpuBenchmark::count_wrong(const Pattern& pattern, std::uint64_t bytes, Placement placement,
                                        Heartbeat& heartbeat) const {
  const auto [floats, input, output] = operands(bytes, placement);
  std::uint64_t wrong = 0;
  for (std::uint64_t first = 0; first < floats.output; first += pinned_.size()) {
    const auto piece = pinned_.first(std::min<std::uint64_t>(pinned_.size(), floats.output - first));
    gpu_->download(piece, output + first * sizeof(float));
    wait(WaitsFor::own_gpu, heartbeat);
    wrong += pattern.count_wrong(piece, first);
  }
  return wrong;
}

Seconds GpuBenchmark::time(std::uint64_t bytes, Placement placement, int iterations, Seconds estimate,
                           Heartbeat& heartbeat) const {
  barrier(heartbeat);
  return run(bytes, placement, iterations, estimate, heartbeat);
}

// A barrier through the core would release the ranks milliseconds apart, and another collective would open connections
// that this one does not use. So the barrier is the collective itself, at a small size.
void GpuBenchmark::barrier(Heartbeat& heartbeat) const {
  // Below its sweep, an all-reduce could change to another algorithm, and connect that one too.
  const std::uint64_t bytes =
      traits_.collective == Collective::all_reduce ? smallest_ : smallest_size(traits_.collective, ranks_);
  // A send-receive waits only for a neighbour, so it takes ranks - 1 of them to wait for every rank.
  const int rounds = traits_.collective == Collective::sendrecv ? std::max(ranks_ - 1, 1) : 1;
  run(bytes, Placement::out_of_place, rounds, {}, heartbeat);
}

void GpuBenchmark::exchange(int to, int from, Heartbeat& heartbeat) const {
  const std::array transfers{Transfer{.to = to, .from = from, .input = send_, .output = receive_}};
  communicator_.queue(transfers, 1, gpu_->stream(), heartbeat);
  wait(WaitsFor::peers, heartbeat);
}

Seconds GpuBenchmark::run(std::uint64_t bytes, Placement placement, int iterations, Seconds estimate,
                          Heartbeat& heartbeat) const {
  // The stream shows no progress until its last operation ends. Extend the timeout, so that a slow fabric is not
  // reported as hung.
  heartbeat.beat(2 * iterations * estimate);
  const auto [floats, input, output] = operands(bytes, placement);
  const auto start = Heartbeat::Clock::now();
  for (int iteration = 0; iteration < iterations; ++iteration) {
    // Each operation uses the next offset in the buffers, so that small operations are not served from the GPU's cache.
    const std::uint64_t offset = static_cast<std::uint64_t>(iteration) % (largest_ / bytes) * bytes;
    communicator_.queue(input + offset, output + offset, floats.count, gpu_->stream(), heartbeat);
  }
  wait(WaitsFor::peers, heartbeat);
  return Seconds(Heartbeat::Clock::now() - start) / iterations;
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
  while (!gpu_->idle()) {
    pause_after(Heartbeat::Clock::now() - start);
    look_for_failure();
  }
  look_for_failure();
  heartbeat.beat();
}

}  // namespace fabricgate::node
