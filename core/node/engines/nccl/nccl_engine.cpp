#include "node/engines/nccl/nccl_engine.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "node/engines/nccl/gpu_benchmark.hpp"
#include "node/engines/nccl/rail_probe.hpp"

namespace fabricgate::node {
namespace {

constexpr const char* id_key = "nccl.id";

// Runs one rank's steps in order. This class talks to the core on the main thread. All GPU work goes through the
// watchdog, which runs it on the worker thread.
class NcclRank {
 public:
  NcclRank(const RankSpec& spec, Control& control)
      : spec_(spec),
        traits_(traits_of(spec.collective)),
        control_(control),
        watchdog_(control, Seconds(spec.hang_seconds)) {}

  void run() {
    bench_ = watchdog_.run("opening the GPU", WaitsFor::own_gpu,
                           [spec = spec_](Heartbeat&) { return std::make_shared<GpuBenchmark>(spec); });
    try {
      announce();
      const auto sizes = agree_on_sizes();
      allocate(rounded(sizes.front()), rounded(sizes.back()));
      join();
      if (spec_.cross_rail) probe_rails(spec_, control_, std::bind_front(&NcclRank::exchange, this));
      sweep(sizes);
      // Wait for all ranks. To a rank that is still checking its results, an early exit would look like a lost peer.
      control_.minimum("nccl.done", 0);
      step("closing NCCL", WaitsFor::peers, [](GpuBenchmark& bench, Heartbeat&) { bench.communicator().destroy(); });
    } catch (const std::exception& error) {
      control_.failed(error);
      watchdog_.clean_up([bench = bench_] { bench->communicator().abort(); });
      throw;
    }
  }

 private:
  // `work` must capture by value only, because a stuck step can outlive this object.
  template <class Work>
  std::invoke_result_t<Work, GpuBenchmark&, Heartbeat&> step(const std::string& what, WaitsFor waits_for, Work work) {
    return watchdog_.run(what, waits_for, [bench = bench_, work = std::move(work)](Heartbeat& heartbeat) {
      return work(*bench, heartbeat);
    });
  }

  std::uint64_t rounded(std::uint64_t bytes) const { return buffers_for(spec_.collective, bytes, spec_.ranks).bytes(); }

  std::string running(std::uint64_t bytes) const {
    return (traits_.sums ? "reducing " : "exchanging ") + std::to_string(bytes) + " bytes";
  }

  void announce() {
    control_.announce(step("reading the GPU's name", WaitsFor::own_gpu,
                           [device = spec_.local_rank, collective = spec_.collective](GpuBenchmark& bench, Heartbeat&) {
                             const CudaDevice gpu = bench.gpu().describe(device);
                             return Identity{.device = device,
                                             .bus_id = gpu.pci.substr(0, gpu.pci.find('.')),
                                             .name = gpu.name,
                                             .library = bench.communicator().version(),
                                             .collective = collective};
                           }));
  }

  // Returns the sizes as they were requested, before rounding.
  std::vector<std::uint64_t> agree_on_sizes() {
    const auto asked = sweep_sizes(spec_.sweep);
    if (asked.empty() || asked.front() % sizeof(float) != 0) {
      throw Error("rank.sweep"_id, "the sweep has no size that is a whole number of floats");
    }
    if (rounded(asked.front()) == 0) throw Error("rank.sweep"_id, "the smallest size cannot be split among the ranks");
    const GpuMemory memory = step("reading the GPU's memory", WaitsFor::own_gpu,
                                  [](GpuBenchmark& bench, Heartbeat&) { return bench.gpu().memory(); });
    const std::uint64_t room = largest_message(memory);
    // Throw before the ranks agree on a size, so that only the GPU that is out of memory is blamed.
    if (room < asked.front()) {
      throw Error("gpu.memory"_id,
                  "GPU " + std::to_string(spec_.local_rank) + " has " + std::to_string(memory.free) + " of " +
                      std::to_string(memory.total) + " bytes free, too little for buffers of " +
                      std::to_string(asked.front()) + " bytes",
                  "End the other processes that nvidia-smi shows on this GPU.");
    }
    auto sizes = sweep_sizes(spec_.sweep, control_.minimum("nccl.room", room));
    if (sizes.size() < asked.size()) control_.reduced(sizes.back());
    return sizes;
  }

  void allocate(std::uint64_t smallest, std::uint64_t largest) {
    step("filling the GPU's buffers", WaitsFor::own_gpu,
         [smallest, largest, pattern = fresh_pattern(largest)](GpuBenchmark& bench, Heartbeat& heartbeat) {
           bench.allocate(smallest, largest);
           bench.prepare(*pattern, largest, Placement::out_of_place, heartbeat);
           bench.prepare(*pattern, largest, Placement::in_place, heartbeat);
         });
  }

  void join() {
    if (spec_.rank == 0) {
      control_.publish(id_key, step("creating NCCL's unique id", WaitsFor::peers,
                                    [](GpuBenchmark& bench, Heartbeat&) { return bench.communicator().new_id(); }));
    }
    step("starting NCCL", WaitsFor::peers,
         [id = control_.lookup(id_key), rank = spec_.rank, ranks = spec_.ranks](
             GpuBenchmark& bench, Heartbeat& heartbeat) { bench.communicator().join(id, rank, ranks, heartbeat); });
  }

  void exchange(const std::string& what, WaitsFor waits_for, int to, int from) {
    step(what, waits_for, [=](GpuBenchmark& bench, Heartbeat& heartbeat) { bench.exchange(to, from, heartbeat); });
  }

  void sweep(const std::vector<std::uint64_t>& sizes) {
    Seconds time_per_byte{};  // as measured at the previous size
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      const std::uint64_t bytes = rounded(sizes[index]);
      const Seconds expected = time_per_byte * bytes;
      if (index > 0 && agree_to_end(bytes, expected)) return control_.reduced(sizes[index - 1]);
      const bool too_slow_to_repeat = limited() && agree_on_iterations("expected", bytes, expected) == 1;
      const Measurement row = too_slow_to_repeat ? measure_once(bytes, expected) : measure_repeatedly(bytes, expected);
      time_per_byte = Seconds(std::min(row.out_of_place.time_us, row.in_place.time_us) / 1e6) / bytes;
      control_.measured(row);
    }
  }

  Measurement measure_repeatedly(std::uint64_t bytes, Seconds expected) {
    // The first operation at a size may open connections, so estimate the time from the second one.
    const Seconds estimate = step(running(bytes), WaitsFor::peers, [=](GpuBenchmark& bench, Heartbeat& heartbeat) {
      bench.run_once(bytes, Placement::out_of_place, expected, heartbeat);
      return bench.time(bytes, Placement::out_of_place, 1, expected, heartbeat);
    });
    const int iterations = agree_on_iterations("measured", bytes, estimate);
    const int warmup_left = std::min(spec_.sweep.warmup, iterations) - 2;
    step(running(bytes), WaitsFor::peers, [=](GpuBenchmark& bench, Heartbeat& heartbeat) {
      for (int done = 0; done < warmup_left; ++done)
        bench.run_once(bytes, Placement::out_of_place, estimate, heartbeat);
    });
    const auto measure_placement = [&](Placement placement) {
      const Seconds each = step(running(bytes), WaitsFor::peers, [=](GpuBenchmark& bench, Heartbeat& heartbeat) {
        bench.run_once(bytes, placement, estimate, heartbeat);
        return bench.time(bytes, placement, iterations, estimate, heartbeat);
      });
      Timing timing{.time_us = each.count() * 1e6, .iterations = iterations};
      if (!has_result(placement)) return timing;
      const auto pattern = prepare(bytes, placement);
      run_once(bytes, placement, estimate);
      timing.wrong = count_wrong(pattern, bytes, placement);
      return timing;
    };
    return {.bytes = bytes,
            .out_of_place = measure_placement(Placement::out_of_place),
            .in_place = measure_placement(Placement::in_place)};
  }

  // Measures one size on a very slow fabric. Each placement runs a single operation, which is both timed and checked.
  Measurement measure_once(std::uint64_t bytes, Seconds expected) {
    const auto measure_placement = [&](Placement placement) {
      const auto pattern = prepare(bytes, placement);
      // The usual barrier is an operation, which would overwrite the pattern. A barrier through the core is less
      // exact, but good enough for an operation this long.
      control_.minimum("nccl.prepared." + std::to_string(rounds_), 0);
      const Seconds taken = run_once(bytes, placement, expected);
      return Timing{.time_us = taken.count() * 1e6,
                    .wrong = has_result(placement) ? count_wrong(pattern, bytes, placement) : 0};
    };
    return {.bytes = bytes,
            .out_of_place = measure_placement(Placement::out_of_place),
            .in_place = measure_placement(Placement::in_place)};
  }

  bool limited() const { return spec_.sweep.seconds_per_size > 0; }

  // In place, a receive may overwrite what has not been sent yet.
  bool has_result(Placement placement) const { return placement == Placement::out_of_place || !traits_.point_to_point; }

  // Whether even one operation at this size would take too long on some rank.
  bool agree_to_end(std::uint64_t bytes, Seconds expected) {
    const Seconds longest(spec_.sweep.seconds_per_operation);
    if (!limited() || longest <= Seconds::zero()) return false;
    return control_.minimum("nccl.in-time." + std::to_string(bytes), expected <= longest ? 1 : 0) == 0;
  }

  // Returns the most iterations that fit the time budget on every rank. The ranks may agree twice on one size, so
  // `basis` is part of the key and keeps the two votes apart.
  int agree_on_iterations(const std::string& basis, std::uint64_t bytes, Seconds estimate) {
    const int asked = std::max(spec_.sweep.iterations, 1);
    if (!limited()) return asked;
    const double seconds_per_placement = spec_.sweep.seconds_per_size / 2;
    const double fitting = estimate > Seconds::zero() ? seconds_per_placement / estimate.count() : asked;
    const auto affordable = static_cast<std::uint64_t>(std::clamp<double>(fitting, 1, asked));
    return static_cast<int>(control_.minimum("nccl.iterations." + basis + "." + std::to_string(bytes), affordable));
  }

  std::shared_ptr<const Pattern> prepare(std::uint64_t bytes, Placement placement) {
    auto pattern = fresh_pattern(bytes);
    step("filling the GPU's buffers", WaitsFor::own_gpu,
         [=](GpuBenchmark& bench, Heartbeat& heartbeat) { bench.prepare(*pattern, bytes, placement, heartbeat); });
    return pattern;
  }

  Seconds run_once(std::uint64_t bytes, Placement placement, Seconds estimate) {
    return step(running(bytes), WaitsFor::peers, [=](GpuBenchmark& bench, Heartbeat& heartbeat) {
      return bench.run_once(bytes, placement, estimate, heartbeat);
    });
  }

  std::uint64_t count_wrong(const std::shared_ptr<const Pattern>& pattern, std::uint64_t bytes, Placement placement) {
    return step("reading the results from the GPU", WaitsFor::own_gpu, [=](GpuBenchmark& bench, Heartbeat& heartbeat) {
      return bench.count_wrong(*pattern, bytes, placement, heartbeat);
    });
  }

  std::shared_ptr<const Pattern> fresh_pattern(std::uint64_t bytes) {
    const std::uint64_t count = buffers_for(spec_.collective, bytes, spec_.ranks).count;
    return std::make_shared<const Pattern>(spec_.collective, count, spec_.rank, spec_.ranks, rounds_++);
  }

  const RankSpec& spec_;
  const CollectiveTraits& traits_;
  Control& control_;
  Watchdog watchdog_;
  std::shared_ptr<GpuBenchmark> bench_;
  std::uint64_t rounds_ = 0;
};

}  // namespace

void run_nccl_rank(const RankSpec& spec, Control& control) {
  NcclRank(spec, control).run();
}

}  // namespace fabricgate::node
