#include "model/protocol/collective.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::inline model {
namespace {

constexpr std::uint64_t block_alignment_bytes = 16;

double all_blocks_but_one(double ranks) {
  return (ranks - 1) / ranks;
}

double whole_buffer(double) {
  return 1;
}

// Data for several ranks of one host needs to cross that host's NICs only once.
double once_for_each_host(Spread job) {
  return (job.ranks - 1) / (job.ranks - job.per_host);
}

// Every block is different, so a host cannot merge those of its ranks.
double once_for_each_rank(Spread job) {
  return once_for_each_host(job) / job.per_host;
}

constexpr FloorRule ring_floor{.share = 0.8, .reach = [](Spread) { return 1.0; }};

bool is_split(const CollectiveTraits& traits) {
  return traits.splits_input || traits.splits_output;
}

std::string letters_of(std::string_view name) {
  std::string letters = lower(trim(name));
  std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_'; });
  return letters;
}

}  // namespace

const std::vector<CollectiveTraits>& all_collectives() {
  using enum Collective;
  static const std::vector<CollectiveTraits> table{
      {.collective = all_reduce,
       .words = "all-reduce",
       .runs = true,
       .sums = true,
       .redop = "sum",
       .bus_factor = [](double ranks) { return 2 * (ranks - 1) / ranks; },
       .least_sent = [](Spread) { return 1.0; },
       .ceiling = once_for_each_host,
       .floor = ring_floor},
      {.collective = all_gather,
       .words = "all-gather",
       .runs = true,
       .splits_output = true,
       .redop = "none",
       .bus_factor = all_blocks_but_one,
       // A switch may copy a host's blocks to all the others.
       .least_sent = [](Spread job) { return job.per_host / job.ranks; },
       .ceiling = once_for_each_host,
       .floor = ring_floor},
      {.collective = reduce_scatter,
       .words = "reduce-scatter",
       .runs = true,
       .sums = true,
       .splits_input = true,
       .redop = "sum",
       .bus_factor = all_blocks_but_one,
       .least_sent = [](Spread job) { return (job.ranks - job.per_host) / job.ranks; },
       .ceiling = once_for_each_host,
       .floor = ring_floor},
      {.collective = alltoall,
       .words = "all-to-all",
       .runs = true,
       .splits_input = true,
       .splits_output = true,
       .point_to_point = true,
       .redop = "none",
       .bus_factor = all_blocks_but_one,
       .least_sent = [](Spread job) { return job.per_host * (job.ranks - job.per_host) / job.ranks; },
       .ceiling = once_for_each_rank,
       .floor = FloorRule{.share = 0.7, .reach = once_for_each_rank, .share_without_pxn = 0.5}},
      {.collective = sendrecv,
       .words = "send-receive",
       .runs = true,
       .point_to_point = true,
       .one_nic = true,
       .redop = "sum",
       .bus_factor = whole_buffer,
       // Only a host's last rank sends to another host.
       .least_sent = [](Spread) { return 1.0; },
       .ceiling = [](Spread) { return 1.0; },
       // NCCL gives each peer fewer channels as the job grows. One channel fills under a third of a 400 Gb/s NIC.
       .floor = FloorRule{.share = 0.25, .reach = [](Spread job) { return 1 / job.per_host; }, .most_gbs = 50}},
      {.collective = broadcast,
       .words = "broadcast",
       .rooted = true,
       .bus_factor = whole_buffer,
       .ceiling = [](Spread) { return 1.0; }},
      {.collective = reduce, .words = "reduce", .sums = true, .rooted = true, .bus_factor = whole_buffer},
      {.collective = gather,
       .words = "gather",
       .point_to_point = true,
       .rooted = true,
       .bus_factor = all_blocks_but_one},
      {.collective = scatter,
       .words = "scatter",
       .point_to_point = true,
       .rooted = true,
       .bus_factor = all_blocks_but_one},
      {.collective = alltoallv, .words = "uneven all-to-all", .point_to_point = true},
      {.collective = hypercube, .words = "hypercube", .point_to_point = true},
      {.collective = other, .words = "collective"}};
  return table;
}

const CollectiveTraits& traits_of(Collective collective) {
  return *std::ranges::find(all_collectives(), collective, &CollectiveTraits::collective);
}

std::optional<Collective> find_collective(std::string_view name) {
  for (const CollectiveTraits& traits : all_collectives()) {
    if (letters_of(name_of(traits.collective)) == letters_of(name)) return traits.collective;
  }
  return std::nullopt;
}

std::vector<std::string> runnable_collectives() {
  std::vector<std::string> names;
  for (const CollectiveTraits& traits : all_collectives()) {
    if (traits.runs) names.emplace_back(name_of(traits.collective));
  }
  return names;
}

Buffers buffers_for(Collective collective, std::uint64_t bytes, int ranks) {
  const CollectiveTraits& traits = traits_of(collective);
  const auto blocks = static_cast<std::uint64_t>(ranks);
  const std::uint64_t block_bytes =
      is_split(traits) ? bytes / blocks / block_alignment_bytes * block_alignment_bytes : bytes;
  const std::uint64_t count = block_bytes / sizeof(float);
  return {.count = count,
          .input = traits.splits_input ? count * blocks : count,
          .output = traits.splits_output ? count * blocks : count};
}

std::uint64_t smallest_size(Collective collective, int ranks) {
  return is_split(traits_of(collective)) ? block_alignment_bytes * static_cast<std::uint64_t>(ranks) : sizeof(float);
}

}  // namespace fabricgate::inline model
