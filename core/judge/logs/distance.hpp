#pragma once

#include "judge/logs/nccl_line.hpp"
#include "judge/logs/run.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

struct Connections;

// The GPU-to-NIC distances that one process logged. Most are for pairs that NCCL considered but never used.
class DistanceLines {
 public:
  void read(const NcclLine& line, const Place& place);
  // Reads the PCI bus id of the rank's GPU from the end of a communicator line.
  void read_bus_id(int rank, std::string_view text);

  // The distance between the GPU and the NIC of these connections, or null if it was not logged. The caller fills in
  // the host and the NIC's name.
  std::optional<UsedDistance> of(const Connections& connections, int nccl_version) const;

 private:
  struct Pair {
    int distance = 0;
    std::optional<int> refused_above;
    Quote quote;
  };
  // Keyed by GPU and then NIC, as the log spells them. The spelling depends on the NCCL version, which may not be known
  // until later.
  std::map<std::string, std::map<std::string, Pair>> pairs_;
  std::map<int, std::string> bus_ids_;
};

// The name of a distance, such as "PXB". Empty if the NCCL version is too old, or does not define that number.
std::string_view distance_name(int distance, int nccl_version);

}  // namespace fabricgate::judge
