// What `topo` adds to a result. The field names are public JSON: never rename or remove one. Devices are named by
// Device::id().
#pragma once

#include "model/topology.hpp"

namespace fabricgate::inline model {

struct DevicePair {
  std::string gpu;
  std::string nic;
  std::optional<topo::Path> path;
  FABRICGATE_FIELDS(gpu, nic, path)
};

struct NearestNics {
  std::string gpu;
  std::vector<std::string> nics;
  std::optional<topo::Path> path;
  FABRICGATE_FIELDS(gpu, nics, path)
};

// The pairs that get GPUDirect RDMA at one value of NCCL_NET_GDR_LEVEL.
struct GdrLevel {
  topo::Path level = topo::Path::loc;
  std::vector<DevicePair> pairs;
  FABRICGATE_FIELDS(level, pairs)
};

struct TopologySummary {
  bool flat = false;
  std::vector<topo::Device> gpus;
  std::vector<topo::Device> nics;
  std::vector<DevicePair> pairs;
  std::vector<NearestNics> nearest;
  std::vector<GdrLevel> levels;
  std::string source;  // the file or host; empty in a result that predates the field
  FABRICGATE_FIELDS(flat, gpus, nics, pairs, nearest, levels, source)
};

}  // namespace fabricgate::inline model
