#include "node/engines/nccl/nccl_engine.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "node/engines/nccl/bench.hpp"

namespace fabricgate::node {
namespace {

constexpr const char* id_key = "nccl.id";

std::string reducing(std::uint64_t bytes) {
  return "reducing " + std::to_string(bytes) + " bytes";
}

// The order of a rank's steps. Only this class talks to the core, and only its steps touch the GPU.
class NcclRank {
 public:
  NcclRank(const RankSpec& spec, Control& control)
      : spec_(spec), control_(control), watchdog_(control, Seconds(spec.hang_seconds)) {}

  void run() {
    bench_ = watchdog_.run("opening the GPU", WaitsFor::own_gpu,
                           [device = spec_.local_rank](Pulse&) { return std::make_shared<Bench>(device); });
    try {
      announce();
      const auto sizes = agree_on_sizes();
      allocate(sizes.front(), sizes.back());
      join();
      for (const std::uint64_t bytes : sizes) control_.measured(measure(bytes));
      // A rank that left early would look like a lost peer to one that is still checking.
      control_.minimum("nccl.done", 0);
      step("closing NCCL", WaitsFor::peers, [](Bench& bench, Pulse&) { bench.communicator().destroy(); });
    } catch (...) {
      watchdog_.clean_up([bench = bench_] { bench->communicator().abort(); });
      throw;
    }
  }

 private:
  // `work` captures by value only, as it may outlive this object.
  template <class Work>
  std::invoke_result_t<Work, Bench&, Pulse&> step(const std::string& what, WaitsFor waits_for, Work work) {
    return watchdog_.run(what, waits_for,
                         [bench = bench_, work = std::move(work)](Pulse& pulse) { return work(*bench, pulse); });
  }

  void announce() {
    control_.announce(step("naming the GPU", WaitsFor::own_gpu, [device = spec_.local_rank](Bench& bench, Pulse&) {
      return Identity{device, bench.gpu().bus_id(), bench.gpu().name(), bench.communicator().version()};
    }));
  }

  std::vector<std::uint64_t> agree_on_sizes() {
    const auto asked = sweep_sizes(spec_.sweep);
    if (asked.empty() || asked.front() % sizeof(float) != 0) {
      throw Error("rank.sweep"_id, "the sweep has no size that is a whole number of floats");
    }
    const GpuMemory memory =
        step("reading the GPU's memory", WaitsFor::own_gpu, [](Bench& bench, Pulse&) { return bench.gpu().memory(); });
    const std::uint64_t room = largest_message(memory);
    // Thrown before the ranks agree, so that only the full GPU is blamed.
    if (room < asked.front()) {
      throw Error("gpu.memory"_id,
                  "GPU " + std::to_string(spec_.local_rank) + " has " + std::to_string(memory.free) + " of " +
                      std::to_string(memory.total) + " bytes free, too few to reduce " + std::to_string(asked.front()),
                  "End the other processes that nvidia-smi shows on this GPU.");
    }
    auto sizes = sweep_sizes(spec_.sweep, control_.minimum("nccl.room", room));
    if (sizes.size() < asked.size()) control_.reduced(sizes.back());
    return sizes;
  }

  void allocate(std::uint64_t smallest, std::uint64_t largest) {
    step("filling the GPU's buffers", WaitsFor::own_gpu,
         [smallest, largest, pattern = fresh_pattern()](Bench& bench, Pulse& pulse) {
           bench.allocate(smallest, largest);
           bench.prepare(*pattern, largest, Placement::out_of_place, pulse);
           bench.prepare(*pattern, largest, Placement::in_place, pulse);
         });
  }

  void join() {
    if (spec_.rank == 0) {
      control_.publish(id_key, step("making NCCL's id", WaitsFor::peers,
                                    [](Bench& bench, Pulse&) { return bench.communicator().new_id(); }));
    }
    step("starting NCCL", WaitsFor::peers,
         [id = control_.lookup(id_key), rank = spec_.rank, ranks = spec_.ranks](Bench& bench, Pulse& pulse) {
           bench.communicator().join(id, rank, ranks, pulse);
         });
  }

  Measurement measure(std::uint64_t bytes) {
    const Seconds expected = time_per_byte_ * bytes;
    const bool too_slow_to_repeat = limited() && agree_on_iterations("expected", bytes, expected) == 1;
    const Measurement row = too_slow_to_repeat ? measure_once(bytes, expected) : measure_repeatedly(bytes, expected);
    time_per_byte_ = Seconds(std::min(row.out_of_place.time_us, row.in_place.time_us) / 1e6) / bytes;
    return row;
  }

  Measurement measure_repeatedly(std::uint64_t bytes, Seconds expected) {
    // The first operation of a size may open connections, so the second sets the pace.
    const Seconds pace = step(reducing(bytes), WaitsFor::peers, [=](Bench& bench, Pulse& pulse) {
      bench.reduce(bytes, Placement::out_of_place, expected, pulse);
      return bench.time(bytes, Placement::out_of_place, 1, expected, pulse);
    });
    const int iterations = agree_on_iterations("measured", bytes, pace);
    const int warmup_left = std::min(spec_.sweep.warmup, iterations) - 2;
    step(reducing(bytes), WaitsFor::peers, [=](Bench& bench, Pulse& pulse) {
      for (int done = 0; done < warmup_left; ++done) bench.reduce(bytes, Placement::out_of_place, pace, pulse);
    });
    const auto half = [&](Placement placement) {
      const Seconds each = step(reducing(bytes), WaitsFor::peers, [=](Bench& bench, Pulse& pulse) {
        bench.reduce(bytes, placement, pace, pulse);
        return bench.time(bytes, placement, iterations, pace, pulse);
      });
      const auto pattern = prepare(bytes, placement);
      reduce(bytes, placement, pace);
      return Timing{.time_us = each.count() * 1e6, .wrong = count_wrong(pattern, bytes), .iterations = iterations};
    };
    return {.bytes = bytes, .out_of_place = half(Placement::out_of_place), .in_place = half(Placement::in_place)};
  }

  // The checked operation is also the timed one.
  Measurement measure_once(std::uint64_t bytes, Seconds expected) {
    const auto half = [&](Placement placement) {
      const auto pattern = prepare(bytes, placement);
      // An all-reduce as the barrier would overwrite the pattern. The core's is exact enough for so long an operation.
      control_.minimum("nccl.prepared." + std::to_string(rounds_), 0);
      const Seconds taken = reduce(bytes, placement, expected);
      return Timing{.time_us = taken.count() * 1e6, .wrong = count_wrong(pattern, bytes)};
    };
    return {.bytes = bytes, .out_of_place = half(Placement::out_of_place), .in_place = half(Placement::in_place)};
  }

  bool limited() const { return spec_.sweep.seconds_per_size > 0; }

  // `basis` keeps apart the agreements on one size.
  int agree_on_iterations(const std::string& basis, std::uint64_t bytes, Seconds pace) {
    const int asked = std::max(spec_.sweep.iterations, 1);
    if (!limited()) return asked;
    const double seconds_per_half = spec_.sweep.seconds_per_size / 2;
    const double fitting = pace > Seconds::zero() ? seconds_per_half / pace.count() : asked;
    const auto affordable = static_cast<std::uint64_t>(std::clamp<double>(fitting, 1, asked));
    return static_cast<int>(control_.minimum("nccl.iterations." + basis + "." + std::to_string(bytes), affordable));
  }

  std::shared_ptr<const Pattern> prepare(std::uint64_t bytes, Placement placement) {
    auto pattern = fresh_pattern();
    step("filling the GPU's buffers", WaitsFor::own_gpu,
         [=](Bench& bench, Pulse& pulse) { bench.prepare(*pattern, bytes, placement, pulse); });
    return pattern;
  }

  Seconds reduce(std::uint64_t bytes, Placement placement, Seconds pace) {
    return step(reducing(bytes), WaitsFor::peers,
                [=](Bench& bench, Pulse& pulse) { return bench.reduce(bytes, placement, pace, pulse); });
  }

  std::uint64_t count_wrong(const std::shared_ptr<const Pattern>& pattern, std::uint64_t bytes) {
    return step("reading the sums from the GPU", WaitsFor::own_gpu,
                [=](Bench& bench, Pulse& pulse) { return bench.count_wrong(*pattern, bytes, pulse); });
  }

  std::shared_ptr<const Pattern> fresh_pattern() {
    return std::make_shared<const Pattern>(spec_.rank, spec_.ranks, rounds_++);
  }

  const RankSpec& spec_;
  Control& control_;
  Watchdog watchdog_;
  std::shared_ptr<Bench> bench_;
  std::uint64_t rounds_ = 0;
  Seconds time_per_byte_{};  // at the last size
};

}  // namespace

void run_nccl_rank(const RankSpec& spec, Control& control) {
  NcclRank(spec, control).run();
}

}  // namespace fabricgate::node
