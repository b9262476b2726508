#pragma once

#include "judge/logs/host_log.hpp"
#include "judge/logs/nccl_line.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

// Tracks which NCCL network plugin one process was told to load, and whether it loaded.
class PluginLines {
 public:
  void read(const NcclLine& line, const Place& place);

  // Returns the requested plugin if NCCL used a built-in network in its place, and null otherwise. `network` is the
  // network that the process chose.
  std::optional<UnusedPlugin> unused(const std::string& network) const;

 private:
  std::string asked_;
  std::string loaded_;  // the network that the plugin offers
  std::vector<Quote> quotes_;
};

}  // namespace fabricgate::judge
