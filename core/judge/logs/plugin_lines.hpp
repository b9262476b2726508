#pragma once

#include "judge/logs/host_log.hpp"
#include "judge/logs/nccl_line.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

// Which network plugin one process was told to load, and what became of it.
class PluginLines {
 public:
  void read(const NcclLine& line, const Place& place);

  // Null unless a plugin was asked for and `network`, which the process chose, is one of NCCL's own.
  std::optional<UnusedPlugin> unused(const std::string& network) const;

 private:
  std::string asked_;
  std::string loaded_;  // the network that the plugin offers
  std::vector<Quote> quotes_;
};

}  // namespace fabricgate::judge
