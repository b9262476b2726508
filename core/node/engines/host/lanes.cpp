#include "node/engines/host/lanes.hpp"

#include <sys/resource.h>

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node::host {
namespace {

constexpr std::uint64_t kibibyte = 1024;
constexpr std::uint64_t scratch_bytes = 16 * kibibyte * kibibyte;  // for all the lanes together
// Below this length, one more message costs more than the overlap saves.
constexpr std::uint64_t shortest_message_bytes = 128 * kibibyte;
// This length is a compromise: a longer message falls out of the CPU cache before it is summed, and shorter messages
// need more system calls.
constexpr std::uint64_t longest_message_bytes = 512 * kibibyte;
constexpr std::uint64_t least_lane_bytes = 64 * kibibyte;

// Copying is several times slower between buffers whose offsets in a page differ by a few bytes.
std::uint64_t in_whole_pages(std::uint64_t floats) {
  constexpr std::uint64_t page = 4 * kibibyte / sizeof(float);
  return (floats + page - 1) / page * page;
}

// The most that one message can hold if each NIC has one lane.
std::uint64_t bytes_for_each_peer(const RankSpec& spec, std::uint64_t bytes) {
  const int blocks = spec.collective == Collective::sendrecv ? 1 : spec.ranks;
  return bytes / static_cast<std::uint64_t>(blocks) / static_cast<std::uint64_t>(crossings_of(spec)) / spec.nics.size();
}

// Raises the soft limit on open files to the hard limit, and returns how many lanes for each NIC then fit.
int lanes_within_file_limit(const RankSpec& spec, bool sockets) {
  constexpr std::uint64_t for_the_rank = 32;
  constexpr std::uint64_t for_each_lane = 16;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  const std::uint64_t connections = 2 * channels_of(spec, 0).size();
  const std::uint64_t each = spec.nics.size() * (for_each_lane + (sockets ? connections : 0));
  const auto fewest = static_cast<std::uint64_t>(std::max(spec.lanes, 1));
  if (for_the_rank + fewest * each > limit.rlim_max) {
    throw Error("host.open-files"_id, "a rank needs " + counted(for_the_rank + fewest * each, "open file") + " for " +
                                          counted(fewest * spec.nics.size() * connections, "connection") +
                                          ", but its hard limit is " + std::to_string(limit.rlim_max));
  }
  return static_cast<int>(std::min<std::uint64_t>((limit.rlim_max - for_the_rank) / each, most_lanes));
}

LanePlan agree_on_lanes(const RankSpec& spec, Control& control, const fi_info& offer, std::uint64_t largest_bytes) {
  LanePlan plan = plan_lanes(spec, uses_sockets(offer), allowed_cores());
  auto lanes = static_cast<std::uint64_t>(std::min(plan.lanes, lanes_within_file_limit(spec, uses_sockets(offer))));
  // Fewer lanes are better than messages too short for RDMA.
  if (const std::uint64_t efficient = efficient_message_bytes(offer); efficient != 0 && spec.lanes == 0)
    lanes = std::clamp<std::uint64_t>(bytes_for_each_peer(spec, largest_bytes) / efficient, 1, lanes);
  plan.lanes = static_cast<int>(control.minimum("host.lanes", lanes));
  return plan;
}

}  // namespace

Lanes::Lanes(const RankSpec& spec, Control& control, const std::vector<Info>& offers, std::uint64_t largest_bytes)
    : spec_(spec),
      plan_(agree_on_lanes(spec, control, *offers.front(), largest_bytes)),
      threads_(offers.size() * static_cast<std::size_t>(plan_.lanes)),
      lanes_(offers.size() * static_cast<std::size_t>(plan_.lanes)) {
  const std::uint64_t efficient = efficient_message_bytes(*offers.front());
  // Data is cut into equal messages, which are therefore at least half of the longest.
  std::uint64_t longest = std::max(longest_message_bytes, 2 * efficient);
  for (const Info& offer : offers) longest = std::min<std::uint64_t>(longest, offer->ep_attr->max_msg_size);
  longest = control.minimum("host.message", longest);
  const std::uint64_t shortest = std::min(std::max(shortest_message_bytes, efficient), longest);

  // Each piece of a block may be rounded up by one float.
  const auto rounding = static_cast<std::uint64_t>(spec.ranks) * static_cast<std::uint64_t>(crossings_of(spec));
  const Capacity capacity{
      .buffer = in_whole_pages(std::max(largest_bytes / size(), 2 * least_lane_bytes) / sizeof(float) + rounding),
      .scratch = in_whole_pages(std::min(scratch_bytes / size(), Ring::scratch_slots * longest) / sizeof(float)),
      .lengths = {.shortest = shortest / sizeof(float), .longest = longest / sizeof(float)}};
  const ProgressMonitor monitor(control, threads_.abandoned(), spec.hang_seconds);
  threads_.run([&](std::size_t index) {
    const std::size_t rail = index % offers.size();
    run_on(plan_.near_cores[rail]);
    lanes_[index] = std::make_unique<Lane>(spec, rail, copy_of(offers[rail].get()), capacity, monitor);
  });

  const std::uint64_t lanes = sharing(largest_bytes) / offers.size();
  effort_ = {.lanes = static_cast<int>(lanes),
             .cores = plan_.cores,
             .line_rate_gbs = plan_.total_gbs,
             .message_bytes = std::min(bytes_for_each_peer(spec, largest_bytes) / lanes, longest),
             .efficient_message_bytes = efficient};
}

void Lanes::each(const std::function<void(Lane&, std::size_t index)>& job) {
  threads_.run([&](std::size_t index) { job(*lanes_[index], index); });
}

std::size_t Lanes::sharing(std::uint64_t bytes) const {
  const std::size_t rails = spec_.nics.size();
  return rails * std::clamp<std::uint64_t>(bytes / rails / least_lane_bytes, 1, size() / rails);
}

// Runs on every lane, because a provider that is not polled may never send an acknowledgement that its peer is waiting
// for.
float Lanes::sum(float own) {
  float total = 0;
  each([&](Lane& lane, std::size_t index) {
    const float summed = lane.sum(own);
    if (index == 0) total = summed;
  });
  return total;
}

}  // namespace fabricgate::node::host
