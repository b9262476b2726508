// The instructions that a rank receives, and the results that it reports.
#pragma once

#include "fabricgate/detection.hpp"
#include "model/protocol/collective.hpp"

namespace fabricgate::inline model {

enum class Engine { nccl, host, plugin };  // `plugin` means a plugin's own benchmark
constexpr std::array<std::string_view, 3> spellings(Engine) {
  return {"nccl", "host", "plugin"};
}

// The buffer sizes to measure, and how many times. buffers_for may round each size down.
struct Sweep {
  std::uint64_t min_bytes = 1024;  // both limits are multiples of sizeof(float)
  std::uint64_t max_bytes = 1024;
  int factor = 2;
  int warmup = 5;
  int iterations = 20;
  // A time limit for each size, or 0 for none. A size that would take longer runs fewer iterations, but at least one.
  double seconds_per_size = 0;
  // With a time limit, the sweep ends before a size at which one operation would take longer than this. 0 for no end.
  double seconds_per_operation = 0;
  FABRICGATE_FIELDS(min_bytes, max_bytes, factor, warmup, iterations, seconds_per_size, seconds_per_operation)
};

// The sizes from min_bytes upwards, each `factor` times the one before. None is above max_bytes or `limit`.
std::vector<std::uint64_t> sweep_sizes(const Sweep& sweep, std::uint64_t limit = UINT64_MAX);

inline constexpr int most_lanes = 16;

struct RankSpec {
  Engine engine = Engine::host;
  int rank = 0;
  int ranks = 1;
  int local_rank = 0;  // for the nccl engine, also the number of its GPU
  int local_ranks = 1;
  Sweep sweep;
  double hang_seconds = 300;  // the longest that a rank waits with no progress
  std::string provider;       // the libfabric provider, for the host engine
  std::vector<Nic> nics;      // the host engine's rails; all ranks have equally many
  std::string secret;         // the host engine rejects a peer that does not send this secret
  Collective collective = Collective::all_reduce;
  bool cross_rail = false;                    // all-to-all also uses the paths between rails
  int lanes = 0;                              // the host engine's threads for each NIC; 0 lets the ranks choose
  std::optional<GpuLibraries> gpu_libraries;  // null for those of the built-in vendor
  FABRICGATE_FIELDS(engine, rank, ranks, local_rank, local_ranks, sweep, hang_seconds, provider, nics, secret,
                    collective, cross_rail, lanes, gpu_libraries)
};

// What the rank runs on.
struct Identity {
  int device = 0;
  std::string bus_id;   // as in 0000:1b:00
  std::string name;     // the GPU's model, or "host memory"
  std::string library;  // as in "NCCL 2.28.9" or "libfabric 1.17"
  // What the rank runs. An agent that is too old to know of other collectives runs an all-reduce, and omits this.
  Collective collective = Collective::all_reduce;
  FABRICGATE_FIELDS(device, bus_id, name, library, collective)
};

// One end of a connection of the host engine, as libfabric describes it after connecting.
struct HostLink {
  int peer = 0;
  bool sends = false;
  std::string provider;
  std::string device;  // the RDMA device or the interface
  std::string link_layer;
  int connections = 1;  // how many like connections this one stands for
  FABRICGATE_FIELDS(peer, sends, provider, device, link_layer, connections)
};

struct Timing {
  double time_us = 0;       // the time of one operation
  std::uint64_t wrong = 0;  // how many values in the result were wrong
  int iterations = 1;       // at least this many operations were timed
  FABRICGATE_FIELDS(time_us, wrong, iterations)
};

// What one rank measured at one buffer size.
struct Measurement {
  std::uint64_t bytes = 0;  // as rounded by buffers_for
  Timing out_of_place;
  Timing in_place;
  FABRICGATE_FIELDS(bytes, out_of_place, in_place)
};

}  // namespace fabricgate::inline model
