#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "judge/logs/host_log.hpp"
#include "judge/logs/nccl_line.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

// NCCL lists a Data Direct device as mlx5_0_dma, where the node knows it as mlx5_0.
std::string rdma_device_name(std::string_view listed);

inline bool is_same_port(const ListedPort& one, const ListedPort& other) {
  return one.device == other.device && one.number == other.number;
}

// The verbs ports that one process listed, by the index that its channel lines use.
class DeviceList {
 public:
  struct Device {
    std::vector<std::string> names;
    std::string link_layer;  // "RoCE" or "IB"; empty unless every port that it may be agrees
  };

  void read(const NcclLine& line, const Place& place);
  Device resolve(int index) const;
  // In Mb/s, by port. Empty unless the log gives it for every one.
  std::map<std::string, int> speeds() const;
  // By RDMA device name, each once. Empty unless the line was read to its end.
  std::vector<ListedPort> ports() const;
  // Whether NCCL may have left ports out for want of room.
  bool is_full() const;
  const std::optional<Quote>& line() const { return line_; }

 private:
  bool read_ports(std::string_view list);
  std::string link_layer_of(const std::vector<std::string>& ports) const;

  std::vector<ListedPort> ports_;  // under the names in the list
  std::optional<Quote> line_;      // set if it lists them to the end
  std::map<int, Device> listed_;
  std::map<int, std::vector<std::string>> merged_;
  std::map<int, int> speeds_;
  bool whole_ = false;
};

}  // namespace fabricgate::judge
