#include "model/settings.hpp"

#include "base/error.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline model {

Sweep sweep_for(Engine engine, const Settings& settings) {
  constexpr std::uint64_t mebibyte = 1U << 20U;
  constexpr int most_timed_iterations = 10000;
  // The host engine's defaults keep it quick, even on slow links. The nccl engine's results must be comparable with
  // nccl-tests: 30 s for each size is enough for all 20 iterations of a 16 GiB all-reduce at 46 GB/s or more. A slow
  // sweep takes about four times as long as its longest operation, so 330 s keeps it within the timeout of `run`.
  Sweep sweep = engine == Engine::nccl
                    ? Sweep{.max_bytes = 16384 * mebibyte, .seconds_per_size = 30, .seconds_per_operation = 330}
                    : Sweep{.max_bytes = 64 * mebibyte, .seconds_per_size = 0.1};
  sweep.max_bytes = settings.max_bytes.value_or(std::max(sweep.max_bytes, settings.min_bytes.value_or(0)));
  sweep.min_bytes = settings.min_bytes.value_or(std::min(sweep.min_bytes, sweep.max_bytes));
  if (sweep.min_bytes > sweep.max_bytes) {
    throw Error("input.option"_id,
                "--min-bytes (" + format_size(sweep.min_bytes) + ") is above --max-bytes (" +
                    format_size(sweep.max_bytes) + ")",
                "Lower --min-bytes or raise --max-bytes. If a recipe sets these sizes, correct them there.");
  }
  sweep.min_bytes -= sweep.min_bytes % sizeof(float);
  sweep.max_bytes -= sweep.max_bytes % sizeof(float);
  if (settings.seconds_per_size) {
    sweep.iterations = most_timed_iterations;
    sweep.seconds_per_size = *settings.seconds_per_size;
  }
  if (settings.iterations) {
    sweep.iterations = *settings.iterations;
    sweep.seconds_per_size = 0;
  }
  return sweep;
}

Sweep fit_to_ranks(Sweep sweep, Collective collective, int ranks) {
  const std::uint64_t smallest = smallest_size(collective, ranks);
  const std::vector<std::uint64_t> sizes = sweep_sizes(sweep);
  const auto first = std::ranges::lower_bound(sizes, smallest);
  if (first == sizes.end() && sweep.max_bytes < smallest) {
    throw Error("input.option"_id,
                format_size(sweep.max_bytes) + " is too small for " + std::string(name_of(collective)) + " on " +
                    counted(ranks, "rank") + "; the smallest size that works is " + counted(smallest, "byte"),
                "Raise --max-bytes.");
  }
  sweep.min_bytes = first == sizes.end() ? smallest : *first;
  return sweep;
}

}  // namespace fabricgate::inline model
