#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace fabricgate {

// The verbs ports that one process listed, by the index that its channel lines use.
class DeviceList {
 public:
  struct Device {
    std::vector<std::string> names;
    std::string link_layer;  // "RoCE" or "IB"; empty unless every port that it may be agrees
  };

  void read(std::string_view message, bool cut_short);
  Device resolve(int index) const;
  // In Mb/s, by port. Empty unless the log gives it for every one.
  std::map<std::string, int> speeds() const;

 private:
  void read_ports(std::string_view list);
  std::string link_layer_of(const std::vector<std::string>& ports) const;

  std::multimap<std::string, std::string> link_layers_;  // by device name, one for each port
  std::map<int, Device> listed_;
  std::map<int, std::vector<std::string>> merged_;
  std::map<int, int> speeds_;
  bool whole_ = false;
};

}  // namespace fabricgate
