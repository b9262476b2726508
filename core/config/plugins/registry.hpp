#pragma once

#include "config/plugins/plugin.hpp"

namespace fabricgate::config {

struct Registry {
  std::vector<Plugin> plugins;    // the fabrics, by name
  std::vector<Plugin> auditors;   // kept apart, so that nothing selects one as a fabric
  std::vector<Finding> warnings;  // the files that did not load

  // The name is trimmed and read in any case. Throws Error "input.fabric", saying that `origin` gave the name.
  const Plugin& find(std::string_view name, const std::string& origin) const;
  // Null if no auditor has this name, which is trimmed and read in any case.
  const Plugin* find_auditor(std::string_view name) const;
  // The fabrics and the auditors, by name.
  std::vector<Plugin> all() const;
  // What all the plugins want from a node.
  Probes probes(bool thorough = false) const;
};

// Loads each *.so in the folders. Where two have one name, the earlier folder's wins.
Registry load_plugins(const std::vector<std::string>& folders);

}  // namespace fabricgate::config
