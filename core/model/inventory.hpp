// What `detect` adds to a result. The field names are public JSON: never rename or remove one.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::inline model {

// Whether one plugin found its fabric on the node, and on which devices.
struct PluginDetection {
  std::string name;
  std::string class_;
  bool found = false;
  std::string reason;
  std::vector<std::string> devices;
  std::vector<LeftOut> left_out;
  std::optional<double> line_rate_gbps;
  FABRICGATE_FIELDS(name, class_, found, reason, devices, left_out, line_rate_gbps)
};

struct Inventory {
  std::map<std::string, std::optional<std::string>> selected;  // the selected plugin's name, by fabric class
  std::map<std::string, std::string> selected_by;              // what chose each class's plugin, such as "detection"
  std::vector<PluginDetection> plugins;
  FABRICGATE_FIELDS(selected, selected_by, plugins)
};

}  // namespace fabricgate::inline model
