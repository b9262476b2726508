#include "node/engines/host/host_engine.hpp"

#include <deque>

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "node/engines/host/lane.hpp"
#include "node/engines/host/lane_threads.hpp"
#include "node/engines/host/time_budget.hpp"

namespace fabricgate::node {
namespace host {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
// The memory that a rank may need besides its two buffers. This includes scratch_bytes, which the lanes share for
// partial sums.
constexpr std::uint64_t overhead_bytes = 64 * mebibyte;
constexpr std::uint64_t scratch_bytes = 16 * mebibyte;
// This size is a compromise: a longer message falls out of the CPU cache before it is summed, and shorter messages need
// more system calls.
constexpr std::uint64_t longest_message_bytes = mebibyte / 2;

// Every rank reads the available memory before any rank allocates, because `minimum` waits for all of them.
std::vector<std::uint64_t> agree_on_sizes(const RankSpec& spec, Control& control) {
  const std::uint64_t available = available_memory();
  const std::uint64_t share = available / 10 * 9 / static_cast<std::uint64_t>(std::max(spec.local_ranks, 1));
  const std::uint64_t fits = (share - std::min(share, overhead_bytes)) / 2;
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
  Rank(const RankSpec& spec, Control& control, std::vector<Info> offers, std::uint64_t largest)
      : spec_(spec), control_(control), largest_(largest), budget_(spec.sweep), threads_(offers.size()) {
    std::uint64_t message = std::min(longest_message_bytes, scratch_bytes / Ring::scratch_slots / offers.size());
    for (const Info& offer : offers) message = std::min<std::uint64_t>(message, offer->ep_attr->max_msg_size);
    const Capacity capacity{.buffer = largest / sizeof(float),
                            .message = control.minimum("host.message", message) / sizeof(float)};
    const ProgressMonitor monitor(control, threads_.abandoned(), spec.hang_seconds);
    for (Info& offer : offers) lanes_.emplace_back(spec, lanes_.size(), std::move(offer), capacity, monitor);
    threads_.run([&](std::size_t lane) { lanes_[lane].touch_memory(); });
  }

  void connect() {
    if (spec_.ranks == 1) return;
    const auto key = [](int rank) { return "host.addresses." + std::to_string(rank); };
    std::vector<std::string> own;
    for (const Lane& lane : lanes_) own.push_back(lane.link().address());
    control_.publish(key(spec_.rank), join(own, " "));
    const auto next = split(control_.lookup(key((spec_.rank + 1) % spec_.ranks)), " ");
    if (next.size() != own.size())
      throw Error("host.bad-spec"_id, "this rank has " + counted(own.size(), "NIC") + " and the next rank has " +
                                          std::to_string(next.size()) + "; every rank needs the same number");
    threads_.run([&](std::size_t lane) { lanes_[lane].connect(next[lane]); });

    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      for (const bool sends : {true, false}) {
        HostLink link = lanes_[lane].link().report(sends);
        link.link_layer = spec_.nics[lane].link_layer;
        control_.connected(link);
      }
    }
  }

  void warm_up() {
    double spent = 0;
    for (int done = 0; done < spec_.sweep.warmup && !budget_.over_budget(spent); ++done) {
      spent += untimed(largest_, Placement::out_of_place);
    }
  }

  Timing measure(std::uint64_t bytes, Placement placement) {
    untimed(bytes, placement);
    const int iterations = budget_.iterations(bytes, bytes == largest_);
    const double seconds = repeat(bytes, placement, iterations);
    // Wait for all ranks. Otherwise a rank that starts to fill its buffers with the test pattern could take the CPU
    // from a rank that is still being timed.
    barrier();
    return {.time_us = seconds * 1e6 / iterations, .wrong = count_wrong(bytes, placement)};
  }

  // No rank may close its endpoints while another rank still needs them.
  void leave() {
    barrier();
    control_.minimum("host.done", 0);
  }

 private:
  // Sums a value across the ranks. Runs on every lane, because a provider that is not polled may never send an
  // acknowledgement that its peer is waiting for.
  float sum(float own) {
    float total = 0;
    threads_.run([&](std::size_t lane) {
      const float summed = lanes_[lane].sum(own);
      if (lane == 0) total = summed;
    });
    return total;
  }

  void barrier() { sum(0); }

  double repeat(std::uint64_t bytes, Placement placement, int iterations) {
    const auto start = Clock::now();
    threads_.run([&](std::size_t lane) { lanes_[lane].all_reduce(bytes / sizeof(float), placement, iterations); });
    return Seconds(Clock::now() - start).count();
  }

  // Runs one operation that is not reported, and returns its mean time across the ranks. Computing the mean also serves
  // as the barrier before the timed loop.
  double untimed(std::uint64_t bytes, Placement placement) {
    const std::uint64_t moved = budget_.untimed_bytes(bytes);
    barrier();
    const auto own = static_cast<float>(repeat(moved, placement, 1));
    const double mean = static_cast<double>(sum(own)) / spec_.ranks;
    budget_.observe(moved, mean);
    return mean;
  }

  std::uint64_t count_wrong(std::uint64_t bytes, Placement placement) {
    const Pattern pattern(spec_.collective, bytes / sizeof(float), spec_.rank, spec_.ranks, round_++);
    std::atomic<std::uint64_t> wrong = 0;
    threads_.run(
        [&](std::size_t lane) { wrong += lanes_[lane].checked_all_reduce(bytes / sizeof(float), placement, pattern); });
    return wrong;
  }

  const RankSpec& spec_;
  Control& control_;
  std::uint64_t largest_;
  std::uint64_t round_ = 0;
  TimeBudget budget_;
  LaneThreads threads_;
  std::deque<Lane> lanes_;
};

}  // namespace
}  // namespace host

void run_host_rank(const RankSpec& spec, Control& control) {
  if (spec.nics.empty()) {
    throw Error("host.no-device"_id, "there is no NIC to run on", "Bring one up, or name one with --nics.");
  }
  control.announce({.device = spec.local_rank, .name = "host memory", .library = host::libfabric_version()});
  std::vector<host::Info> offers;
  offers.reserve(spec.nics.size());
  for (const Nic& nic : spec.nics) offers.push_back(host::find_offer(spec.provider, nic));
  const std::vector<std::uint64_t> sizes = host::agree_on_sizes(spec, control);

  host::Rank rank(spec, control, std::move(offers), sizes.back());
  rank.connect();
  rank.warm_up();
  for (const std::uint64_t bytes : sizes) {
    control.measured({.bytes = bytes,
                      .out_of_place = rank.measure(bytes, host::Placement::out_of_place),
                      .in_place = rank.measure(bytes, host::Placement::in_place)});
  }
  rank.leave();
}

}  // namespace fabricgate::node
