// What `detect` adds to a result. Its field names are a contract.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate::inline model {

// What `detect` reports of one plugin.
struct PluginSighting {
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
  std::map<std::string, std::optional<std::string>> selected;  // by class
  std::map<std::string, std::string> selected_by;
  std::vector<PluginSighting> plugins;
  FABRICGATE_FIELDS(selected, selected_by, plugins)
};

}  // namespace fabricgate::inline model
