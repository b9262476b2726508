// What a rank is told, and what it tells.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::inline model {

enum class Engine { nccl, host, plugin };  // the last is a plugin's own benchmark
constexpr std::array<std::string_view, 3> spellings(Engine) {
  return {"nccl", "host", "plugin"};
}

struct Sweep {
  std::uint64_t min_bytes = 1024;  // whole floats, as is max_bytes
  std::uint64_t max_bytes = 1024;
  int factor = 2;
  int warmup = 5;
  int iterations = 20;
  // Above zero, a size that is too slow for this many seconds gets fewer iterations, down to one.
  double seconds_per_size = 0;
  FABRICGATE_FIELDS(min_bytes, max_bytes, factor, warmup, iterations, seconds_per_size)
};

// The sizes that the steps reach, up to the lower of the sweep's end and `limit`.
std::vector<std::uint64_t> sweep_sizes(const Sweep& sweep, std::uint64_t limit = UINT64_MAX);

struct RankSpec {
  Engine engine = Engine::host;
  int rank = 0;
  int ranks = 1;
  int local_rank = 0;  // for the nccl engine, also the CUDA device
  int local_ranks = 1;
  Sweep sweep;
  double hang_seconds = 300;  // the longest that a rank waits with no progress
  std::string provider;       // the host engine's
  std::vector<Nic> nics;      // the host engine runs a ring on each; every rank has equally many
  std::string secret;         // a peer that does not show it is turned away
  FABRICGATE_FIELDS(engine, rank, ranks, local_rank, local_ranks, sweep, hang_seconds, provider, nics, secret)
};

// What the rank runs on.
struct Identity {
  int device = 0;
  std::string bus_id;   // as in 0000:1b:00
  std::string name;     // the GPU's, or "host memory"
  std::string library;  // as in "NCCL 2.28.9" or "libfabric 1.17"
  FABRICGATE_FIELDS(device, bus_id, name, library)
};

// One end of a connection of the host engine, as libfabric reports it once it is open.
struct HostLink {
  int peer = 0;
  bool sends = false;
  std::string provider;
  std::string device;  // the RDMA device or the interface
  std::string link_layer;
  FABRICGATE_FIELDS(peer, sends, provider, device, link_layer)
};

struct Timing {
  double time_us = 0;  // for one operation
  std::uint64_t wrong = 0;
  int iterations = 1;  // that were timed, at least
  FABRICGATE_FIELDS(time_us, wrong, iterations)
};

// One rank's view of one size.
struct Measurement {
  std::uint64_t bytes = 0;
  Timing out_of_place;
  Timing in_place;
  FABRICGATE_FIELDS(bytes, out_of_place, in_place)
};

}  // namespace fabricgate::inline model
