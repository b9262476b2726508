#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "judge/logs/host_log.hpp"
#include "judge/logs/nccl_line.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

// NCCL lists a Data Direct device as mlx5_0_dma. This returns the node's own name for it, mlx5_0.
std::string rdma_device_name(std::string_view listed);

inline bool is_same_port(const ListedPort& one, const ListedPort& other) {
  return one.device == other.device && one.number == other.number;
}

// The verbs ports that one NCCL process listed in its log, keyed by the device index in its "Channel ... via NET"
// lines.
class DeviceList {
 public:
  struct Device {
    std::vector<std::string> names;
    std::string link_layer;  // "RoCE" or "IB"; empty unless all the ports that could be this device agree
  };

  void read(const NcclLine& line, const Place& place);
  Device resolve(int index) const;
  // Each port's speed in Mb/s. Empty unless the log gives the speed of every port.
  std::map<std::string, int> speeds() const;
  // The ports under their RDMA device names, without duplicates. Empty unless the whole list was parsed.
  std::vector<ListedPort> ports() const;
  // Whether the list has reached NCCL's limit on ports, so that NCCL may have left some out.
  bool is_full() const;
  const std::optional<Quote>& line() const { return line_; }

 private:
  bool read_ports(std::string_view list);
  std::string link_layer_of(const std::vector<std::string>& ports) const;

  std::vector<ListedPort> ports_;  // with the device names that the log uses
  std::optional<Quote> line_;      // the line with the list; set only if the list is complete
  std::map<int, Device> listed_;
  std::map<int, std::vector<std::string>> merged_;
  std::map<int, int> speeds_;
  bool whole_ = false;
};

}  // namespace fabricgate::judge
