#pragma once

#include "config/plugins/plugin.hpp"

namespace fabricgate::config {

struct Registry {
  std::vector<Plugin> plugins;    // by name
  std::vector<Finding> warnings;  // the files that did not load

  // The name is trimmed and read in any case. Throws Error "input.fabric", saying that `origin` gave the name.
  const Plugin& find(std::string_view name, const std::string& origin) const;
  // What all the plugins want from a node.
  Probes probes(bool thorough = false) const;
};

// Loads each *.so in the folders. Where two have one name, the earlier folder's wins.
Registry load_plugins(const std::vector<std::string>& folders);

}  // namespace fabricgate::config
