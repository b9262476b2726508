#include "node/engines/host/host_engine.hpp"

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "node/engines/host/connect.hpp"
#include "node/engines/host/paths.hpp"
#include "node/engines/host/time_budget.hpp"

namespace fabricgate::node {
namespace host {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

// Every rank reads the available memory before any rank allocates, because `minimum` waits for all of them.
std::vector<std::uint64_t> agree_on_sizes(const RankSpec& spec, Control& control) {
  const std::uint64_t available = available_memory();
  const std::uint64_t share = available / 10 * 9 / static_cast<std::uint64_t>(std::max(spec.local_ranks, 1));
  const std::uint64_t fits = (share - std::min(share, Lanes::overhead_bytes)) / 2;
  if (fits < spec.sweep.min_bytes) {
    throw Error("host.no-memory"_id,
                std::to_string(available / mebibyte) + " MiB of memory is available, too little for " +
                    counted(spec.local_ranks, "rank") + " with two buffers of " + counted(spec.sweep.min_bytes, "byte"),
                "Lower --min-bytes, run fewer ranks on the node, or raise its memory limit.");
  }
  auto sizes = sweep_sizes(spec.sweep, control.minimum("host.memory", fits));
  if (sizes.empty())
    throw Error("host.bad-spec"_id, "there is no buffer size to measure between --min-bytes and --max-bytes");
  if (sizes != sweep_sizes(spec.sweep)) control.reduced(sizes.back());
  return sizes;
}

class Rank {
 public:
  Rank(const RankSpec& spec, Control& control, Lanes& lanes, std::vector<std::uint64_t> sizes)
      : spec_(spec), control_(control), lanes_(lanes), sizes_(std::move(sizes)), budget_(spec.sweep) {}

  void run() {
    if (needs_mesh(spec_)) control_.report({.paths = time_paths(spec_, control_, lanes_)});
    warm_up();
    for (const std::uint64_t bytes : sizes_) {
      control_.measured({.bytes = buffers_for(spec_.collective, bytes, spec_.ranks).bytes(),
                         .out_of_place = measure(bytes, Placement::out_of_place),
                         .in_place = measure(bytes, Placement::in_place)});
    }
    Effort effort = lanes_.effort();
    effort.busy = busy_;
    control_.report({.effort = effort});
    // No rank may close its endpoints while another rank still needs them.
    barrier();
    control_.minimum("host.done", 0);
  }

 private:
  struct Elapsed {
    double seconds = 0;
    double busy_seconds = 0;
  };

  void warm_up() {
    double spent = 0;
    for (int done = 0; done < spec_.sweep.warmup && !budget_.over_budget(spent); ++done) {
      spent += untimed(sizes_.back(), Placement::out_of_place);
    }
  }

  Timing measure(std::uint64_t bytes, Placement placement) {
    untimed(bytes, placement);
    const int iterations = budget_.iterations(bytes, bytes == sizes_.back());
    const auto start = Clock::now();
    const auto [seconds, busy_seconds] = repeat(bytes, placement, iterations);
    // Wait for all ranks. Otherwise a rank that starts to fill its buffers with the test pattern could take the CPU
    // from a rank that is still being timed.
    barrier();
    // A rank that finished early did not set the time, so its wait for the others counts as idle.
    if (placement == Placement::out_of_place) busy_ = busy_seconds / Seconds(Clock::now() - start).count();
    const bool has_result = placement == Placement::out_of_place || !traits_of(spec_.collective).point_to_point;
    return {.time_us = seconds * 1e6 / iterations,
            .wrong = has_result ? count_wrong(bytes, placement) : 0,
            .iterations = iterations};
  }

  void barrier() { lanes_.sum(0); }

  // Runs the job on each lane that has a share of an operation of this size.
  void share_out(std::uint64_t bytes, const std::function<void(Lane&, const Layout&, std::size_t index)>& job) {
    const std::uint64_t count = buffers_for(spec_.collective, bytes, spec_.ranks).count;
    const std::size_t sharing = lanes_.sharing(bytes);
    lanes_.each([&](Lane& lane, std::size_t index) {
      if (index < sharing) return job(lane, Layout(spec_, count, index, sharing), index);
      // A lane with no share must still poll once more; see Lanes::sum.
      lane.sum(0);
    });
  }

  // Returns the times of the lane that finished last.
  Elapsed repeat(std::uint64_t bytes, Placement placement, int iterations) {
    std::vector<std::pair<Clock::time_point, Seconds>> ends_and_waits(lanes_.size());
    const auto start = Clock::now();
    share_out(bytes, [&](Lane& lane, const Layout& layout, std::size_t index) {
      const Seconds before = lane.time_waited();
      lane.run(layout, placement, iterations);
      ends_and_waits[index] = {Clock::now(), lane.time_waited() - before};
    });
    const auto [end, waited] = std::ranges::max(ends_and_waits);
    return {.seconds = Seconds(end - start).count(), .busy_seconds = Seconds(end - start - waited).count()};
  }

  // Runs one operation that is not reported, and returns its mean time across the ranks. Computing the mean also serves
  // as the barrier before the timed loop.
  double untimed(std::uint64_t bytes, Placement placement) {
    const std::uint64_t moved = budget_.untimed_bytes(bytes);
    barrier();
    const auto own = static_cast<float>(repeat(moved, placement, 1).seconds);
    const double mean = static_cast<double>(lanes_.sum(own)) / spec_.ranks;
    budget_.observe(moved, mean);
    return mean;
  }

  std::uint64_t count_wrong(std::uint64_t bytes, Placement placement) {
    const Pattern pattern(spec_.collective, buffers_for(spec_.collective, bytes, spec_.ranks).count, spec_.rank,
                          spec_.ranks, round_++);
    std::atomic<std::uint64_t> wrong = 0;
    share_out(bytes, [&](Lane& lane, const Layout& layout, std::size_t) {
      wrong += lane.run_checked(layout, placement, pattern);
    });
    return wrong;
  }

  const RankSpec& spec_;
  Control& control_;
  Lanes& lanes_;
  std::vector<std::uint64_t> sizes_;
  TimeBudget budget_;
  std::uint64_t round_ = 0;
  double busy_ = 0;  // Effort::busy, at the latest size
};

void run_connected(const RankSpec& spec, Control& control, Lanes& lanes, const std::vector<std::uint64_t>& sizes) {
  try {
    Rank(spec, control, lanes, sizes).run();
  } catch (const Error&) {
    if (needs_mesh(spec)) control.report({.standstills = standstills(spec, lanes)});
    throw;
  }
}

}  // namespace
}  // namespace host

void run_host_rank(const RankSpec& spec, Control& control) {
  if (spec.nics.empty()) {
    throw Error("host.no-device"_id, "there is no NIC to run on", "Bring one up, or name one with --nics.");
  }
  control.announce({.device = spec.local_rank,
                    .name = "host memory",
                    .library = host::libfabric_version(),
                    .collective = spec.collective});
  std::vector<host::Info> offers;
  offers.reserve(spec.nics.size());
  for (const Nic& nic : spec.nics) offers.push_back(host::find_offer(spec.provider, nic));
  const std::vector<std::uint64_t> sizes = host::agree_on_sizes(spec, control);

  host::Lanes lanes(spec, control, offers, sizes.back());
  try {
    host::connect_lanes(spec, control, lanes);
    host::run_connected(spec, control, lanes, sizes);
  } catch (const std::exception& error) {
    // Closing an RDMA endpoint can block for seconds if its peer is unreachable.
    control.failed(error);
    throw;
  }
}

}  // namespace fabricgate::node
