#pragma once

#include "judge/logs/nccl_line.hpp"
#include "judge/logs/run.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

struct Connections;

// The GPU-to-NIC distances that one process logged. Most are of pairs that NCCL weighed and never used.
class DistanceLines {
 public:
  void read(const NcclLine& line, const Place& place);
  // From the end of a communicator's line.
  void read_bus_id(int rank, std::string_view text);

  // Null unless a line is about the very GPU and NIC of these connections. The host and the NIC's name are left empty.
  std::optional<UsedDistance> of(const Connections& connections, int nccl_version) const;

 private:
  struct Pair {
    int distance = 0;
    std::optional<int> refused_above;
    Quote quote;
  };
  // By GPU and NIC as logged: how to read those depends on the version, which may be known only later.
  std::map<std::string, std::map<std::string, Pair>> pairs_;
  std::map<int, std::string> bus_ids_;
};

// As in "PXB". Empty if that version's scale is not known, or has no such number.
std::string_view distance_name(int distance, int nccl_version);

}  // namespace fabricgate::judge
