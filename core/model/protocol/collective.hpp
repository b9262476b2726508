// The table of collectives. The plan, the engines, the judge and the reports all take a collective's facts from here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate::inline model {

// The engines run the first five. The rest are other programs of nccl-tests, whose logs can be judged.
enum class Collective {
  all_reduce,
  all_gather,
  reduce_scatter,
  alltoall,
  sendrecv,
  broadcast,
  reduce,
  gather,
  scatter,
  alltoallv,
  hypercube,
  other,  // a program that this table does not list
};
// nccl-tests names its programs in the same way, with _perf added.
constexpr std::array<std::string_view, 12> spellings(Collective) {
  return {"all_reduce", "all_gather", "reduce_scatter", "alltoall",  "sendrecv",  "broadcast",
          "reduce",     "gather",     "scatter",        "alltoallv", "hypercube", "other"};
}

// A job's ranks, and how many of them one host has.
struct Spread {
  double ranks = 0;
  double per_host = 0;
};

// How a floor follows from the hardware. The shares come from the figures in configs/reference/published.yaml.
struct FloorRule {
  double share = 0;  // the floor is this fraction of what the slowest stage can carry
  // The highest busbw that NCCL can reach between hosts, as a multiple of the rate of the NICs of the job's GPUs. For a
  // collective that has an algorithm, this is what Ring reaches.
  double (*reach)(Spread) = nullptr;
  std::optional<double> most_gbs;  // faster NICs than this do not make it faster
  // Replaces `share` between hosts if NCCL cannot pass data over NVLink to the NIC on the receiver's rail.
  std::optional<double> share_without_pxn;
};

// The size of an operation is that of its larger buffer. A split buffer has one block for each rank.
struct CollectiveTraits {
  Collective collective = Collective::other;
  std::string_view words;       // for messages, as in "all-to-all"
  bool runs = false;            // the engines can run it
  bool sums = false;            // it adds the ranks' values
  bool splits_input = false;    // block r of each rank's input is meant for rank r
  bool splits_output = false;   // block r of each rank's output comes from rank r
  bool point_to_point = false;  // it is made of sends and receives, so it has no algorithm, and no result in place
  bool rooted = false;          // one rank is the source or the destination of all the data
  bool one_nic = false;         // under NCCL, each host sends through only one of its NICs
  std::string_view redop;       // what nccl-tests prints in the column of that name
  // The next three are null if they are not known.
  double (*bus_factor)(double ranks) = nullptr;  // busbw / algbw
  // The least that each host must send to other hosts in one operation, as a multiple of the size.
  double (*least_sent)(Spread) = nullptr;
  // The highest busbw that any algorithm can reach between hosts, as a multiple of one host's line rate.
  double (*ceiling)(Spread) = nullptr;
  std::optional<FloorRule> floor;  // null if no floor is derived
};

const std::vector<CollectiveTraits>& all_collectives();
const CollectiveTraits& traits_of(Collective collective);
// Ignores case, hyphens and underscores, so all-to-all is alltoall. Null for an unknown name.
std::optional<Collective> find_collective(std::string_view name);
// The names of the collectives that the engines run.
std::vector<std::string> runnable_collectives();

// One operation's buffers, in floats.
struct Buffers {
  std::uint64_t count = 0;  // one block, or the whole buffer if neither is split; NCCL's calls take this count
  std::uint64_t input = 0;
  std::uint64_t output = 0;

  std::uint64_t bytes() const { return std::max(input, output) * sizeof(float); }
};

// Rounds each block down to a multiple of 16 bytes, as nccl-tests does, so the size may be less than `bytes`. It is
// zero if `bytes` is below smallest_size.
Buffers buffers_for(Collective collective, std::uint64_t bytes, int ranks);
std::uint64_t smallest_size(Collective collective, int ranks);

}  // namespace fabricgate::inline model
